"""A model as plain data: a folder with one `model.json`."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from analysis.disk import make_folder, write_file
from analysis.errors import Declined, SetupError
from analysis.findings import Method
from analysis.plain import Plain
from models.domain import Domain
from models.feature_names import known_feature
from models.recipes import RECIPES
from models.recipes.recipe import Recipe

FILE_NAME, REPORT_FILE = "model.json", "report.html"
PERCENTILES = (5, 25, 50, 75, 95)
RADIOMICS, CLINICAL, INTEGRATED = "radiomics", "clinical", "integrated"
Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")
]


class Term(Plain):
    """Adds `coefficient * (value - mean) / scale` to the log-odds, with the value held within its limits."""

    feature: str
    mean: float
    scale: PositiveFloat
    coefficient: float
    low: float | None = None
    high: float | None = None

    def log_odds(self, features: Mapping[str, float]) -> float:
        """A feature that is missing counts as the training mean."""
        return (
            self.coefficient * (self.clipped(features.get(self.feature, self.mean)) - self.mean) / self.scale
        )

    def clipped(self, value: float) -> float:
        return value if self.low is None or self.high is None else min(max(value, self.low), self.high)

    @property
    def is_standardised(self) -> bool:
        """An imported term with a mean of 0 and a scale of 1 says nothing of its training data."""
        return self.low is not None or (self.mean, self.scale) != (0, 1)

    def times(self, factor: float) -> "Term":
        return self.model_copy(update={"coefficient": self.coefficient * factor})


class Uncertainty(Plain):
    """The variance of the calibration line at log-odds z: `variance + growth * (z - surest) ** 2`."""

    surest: float
    variance: NonNegativeFloat
    growth: NonNegativeFloat


class Validation(Plain):
    """Discrimination on patients that the model was not fitted to, with its 95 % interval."""

    auc: Share
    auc_low: Share
    auc_high: Share
    patients: PositiveInt
    how: Words
    calibration_slope: float | None = None

    @property
    def beats_chance(self) -> bool:
        return self.auc_low > 0.5

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.auc_low <= self.auc <= self.auc_high:
            raise ValueError("auc must lie between auc_low and auc_high")
        return self


class Predictor(Plain):
    """A logistic model."""

    intercept: float
    terms: tuple[Term, ...]
    threshold: Share | None = None
    validation: Validation | None = None
    uncertainty: Uncertainty | None = None

    def log_odds(self, features: Mapping[str, float]) -> float:
        return self.intercept + sum(term.log_odds(features) for term in self.terms)

    def probability(self, features: Mapping[str, float]) -> float:
        return _probability(self.log_odds(features))

    def interval(self, features: Mapping[str, float]) -> tuple[float, float] | None:
        """The 95 % interval for the share of patients with this score who have the outcome."""
        if (line := self.uncertainty) is None:
            return None
        score = self.log_odds(features)
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(
            line.variance + line.growth * (score - line.surest) ** 2
        )
        return _probability(score - margin), _probability(score + margin)


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


class Seen(Plain):
    """A digest of these features' values for each training scan, so that none is validated on by mistake."""

    features: tuple[str, ...]
    digests: tuple[str, ...]


class Reference(Plain):
    """To compare later scans with: `PERCENTILES` of the radiomics risk, and the held-out share that was too far."""

    percentiles: tuple[Share, Share, Share, Share, Share]
    far_share: Share


class Bundle(Plain):
    format: Literal[1] = 1
    recipe: str
    version: PositiveInt = 1
    source: Words
    population: Words
    criteria: tuple[Words, ...] = ()
    test_only: bool
    phantoms_only: bool = False
    method: Method
    radiomics: Predictor
    clinical: Predictor | None = None
    integrated: Predictor | None = None
    domain: Domain | None = None
    reference: Reference | None = None
    seen: Seen | None = None
    # Each decision that shaped the model, in words.
    choices: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults

    @field_validator("recipe")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in RECIPES:
            raise ValueError(f"must be one of {', '.join(RECIPES)}")
        return name

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        if not (folder / FILE_NAME).is_file():
            raise SetupError(f"{folder} is not a model bundle: it has no {FILE_NAME}")
        return cls.read(folder / FILE_NAME)

    def save(self, folder: Path) -> None:
        make_folder(folder)
        write_file(folder / FILE_NAME, self.to_json())

    @property
    def about(self) -> Recipe:
        return RECIPES[self.recipe]

    @property
    def name(self) -> str:
        """Recipe, version and a digest of the content, such as he-v1-3fa9c2d1."""
        content = self.model_dump_json(exclude_defaults=True).encode()
        return f"{self.recipe}-v{self.version}-{hashlib.sha256(content).hexdigest()[:8]}"

    @property
    def features(self) -> list[str]:
        """What must be measured on the scan."""
        terms = (term for predictor in self.predictors.values() for term in self.imaging_terms(predictor))
        return list(dict.fromkeys(term.feature for term in terms))

    def imaging_terms(self, predictor: Predictor) -> list[Term]:
        return [term for term in predictor.terms if term.feature not in self.about.flags]

    @property
    def predictors(self) -> dict[str, Predictor]:
        named = {RADIOMICS: self.radiomics, CLINICAL: self.clinical, INTEGRATED: self.integrated}
        return {name: predictor for name, predictor in named.items() if predictor}

    def check_measurable(self) -> None:
        if unknown := [name for name in self.features if known_feature(name) != name]:
            raise Declined(
                f"the model {self.name} uses features that Hepanode does not measure, such as '{unknown[0]}'; "
                "train it on a table from `hepanode cohort extract`"
            )

    def check_better_than_chance(self) -> None:
        if (tested := self.radiomics.validation) and not tested.beats_chance:
            raise Declined(
                f"the model {self.name} is not shown to be better than chance: its AUC is {tested.auc:.2f}, "
                f"with a 95% interval of {tested.auc_low:.2f} to {tested.auc_high:.2f}"
            )
