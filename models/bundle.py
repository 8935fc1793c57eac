"""A model as plain data: a folder with `model.json`, and perhaps arrays that it names."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, PositiveInt, PrivateAttr, field_validator

from analysis.disk import make_folder, write_file
from analysis.errors import Declined, SetupError
from analysis.findings import Method
from analysis.plain import Plain
from models.clinical.baseline import CLINICAL_INPUTS
from models.domain import Domain
from models.predictors.logistic import Predictor
from models.predictors.rater import Rater
from models.predictors.staging import Stager
from models.predictors.survival import Forest
from models.predictors.terms import Share, Term, Words
from models.recipes import RECIPES
from models.recipes.recipe import Recipe

FILE_NAME, REPORT_FILE = "model.json", "report.html"
PERCENTILES = (5, 25, 50, 75, 95)
RADIOMICS, CLINICAL, INTEGRATED = "radiomics", "clinical", "integrated"
AnyPredictor = Predictor | Stager | Forest
R = TypeVar("R", bound=Rater)
FileName = Annotated[str, Field(pattern=r"^[a-z0-9-]+\.(npz|safetensors|onnx)$")]


class Seen(Plain):
    """Each training scan's digest of these features, and each patient's key, so that none is validated on."""

    features: tuple[str, ...]
    digests: tuple[str, ...]
    patients: tuple[str, ...] = ()


class Reference(Plain):
    """For drift: `PERCENTILES` of the radiomics risk or score, and the held-out share that was too far."""

    percentiles: tuple[float, float, float, float, float]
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
    radiomics: AnyPredictor
    clinical: AnyPredictor | None = None
    integrated: AnyPredictor | None = None
    # Features of another tool's table that are named like a clinical input, but whose unit is unknown.
    lookalikes: tuple[str, ...] = ()
    domain: Domain | None = None
    reference: Reference | None = None
    seen: Seen | None = None
    # Each decision that shaped the model, in words.
    choices: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    # The SHA-256 of each further file, so that the model's name stands for them too.
    files: dict[FileName, str] = Field(default_factory=dict)
    _folder: Path = PrivateAttr(default=Path())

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
        bundle = cls.read(folder / FILE_NAME)
        if bundle.files:
            bundle._folder = folder.absolute()
        return bundle

    def save(self, folder: Path, files: Mapping[str, bytes] | None = None) -> None:
        """`files` holds the further files of a model that has not been saved before."""
        make_folder(folder)
        for name in self.files:
            write_file(folder / name, files[name] if files else self.file(name))
        write_file(folder / FILE_NAME, self.to_json())

    def file(self, name: str) -> bytes:
        path = self._folder / name
        content = path.read_bytes() if name in self.files and path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.files.get(name):
            raise SetupError(f"{path} is missing, or is not the file that the model was made with")
        return content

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
        names = (term.feature for predictor in self.predictors.values() for term in imaging_terms(predictor))
        learned = {name for rater in self.raters for name in rater.learned}
        return [name for name in dict.fromkeys((*names, *self.lookalikes)) if name not in learned]

    @property
    def predictors(self) -> dict[str, AnyPredictor]:
        named = {RADIOMICS: self.radiomics, CLINICAL: self.clinical, INTEGRATED: self.integrated}
        return {name: predictor for name, predictor in named.items() if predictor}

    @property
    def raters(self) -> list[Rater]:
        return [predictor for predictor in self.predictors.values() if isinstance(predictor, Rater)]

    @property
    def logistic(self) -> dict[str, Predictor]:
        """Its predictors, for code that deals in probabilities."""
        if self.raters:
            raise SetupError(f"The model {self.name} gives no probability, which this needs")
        return {name: one for name, one in self.predictors.items() if isinstance(one, Predictor)}

    def all_of(self, kind: type[R]) -> dict[str, R]:
        """Its predictors, for code that deals in stages or in risk groups."""
        found: dict[str, R] = {name: one for name, one in self.predictors.items() if isinstance(one, kind)}
        if len(found) < len(self.predictors):
            raise SetupError(f"The model {self.name} is not of the kind that the recipe {self.recipe} trains")
        return found

    def imaging_score(self, features: Mapping[str, float]) -> float:
        """The radiomics model's probability or score."""
        model = self.radiomics
        return (
            model.probability(features)
            if isinstance(model, Predictor)
            else model.rate(features, self.file).score
        )

    def check_measurable(self) -> None:
        measurable = set(self.about.protocol.features)
        if unknown := [name for name in self.features if name not in measurable]:
            raise Declined(
                f"the model {self.name} uses features that Hepanode does not measure, such as '{unknown[0]}'; "
                "train it on a table from `hepanode cohort extract`"
            )

    def check_better_than_chance(self) -> None:
        if (tested := self.radiomics.validation) and not tested.beats_chance:
            raise Declined(
                f"the model {self.name} is not shown to be better than chance: its {tested.metric} is "
                f"{tested.auc:.2f}, with a 95% interval of {tested.auc_low:.2f} to {tested.auc_high:.2f}"
            )


def imaging_terms(predictor: AnyPredictor) -> list[Term]:
    return [term for term in predictor.terms if term.feature not in CLINICAL_INPUTS]
