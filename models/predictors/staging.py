"""Models that place a patient on an ordered scale."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from analysis.plain import Plain
from models.predictors.factors import FACTORS, inputs_of
from models.predictors.rater import Files, Rater, Rating
from models.predictors.terms import Share, Term, Words

if TYPE_CHECKING:
    from analysis.volume import Array


class Cut(Plain):
    """Where a band begins. `line` is the intercept and slope of the log-odds of that band or a higher one."""

    score: float
    line: tuple[float, float] | None = None


class Regressor(Plain):
    """A score that is not linear in the terms. `file` holds its arrays."""

    form: Literal["kernel", "forest"]
    file: str


class Network(Plain):
    """A ResNet-18 whose weights are in `file`. The names of its outputs start with `prefix`."""

    file: str
    prefix: str


class Blend(Plain):
    """A linear model of the score from the images and of `factors`, which are named as in `FACTORS`."""

    intercept: float
    weight: float
    factors: tuple[Term, ...]

    @model_validator(mode="after")
    def _known(self) -> Self:
        if unknown := [term.feature for term in self.factors if term.feature not in FACTORS]:
            raise ValueError(f"there is no clinical factor {unknown[0]}")
        return self

    def score(self, from_images: float, values: Mapping[str, float]) -> float:
        found = {term.feature: FACTORS[term.feature].of(values) for term in self.factors}
        known = {name: value for name, value in found.items() if value is not None}
        return self.intercept + self.weight * from_images + sum(term.log_odds(known) for term in self.factors)


class Stager(Rater):
    """A score in units of the stage, called `name`, which `cuts` divide into the bands called `labels`."""

    kind: Literal["staging"]
    name: Words
    labels: tuple[Words, ...]
    cuts: tuple[Cut, ...]
    intercept: float
    regressor: Regressor | None = None
    network: Network | None = None
    blend: Blend | None = None
    # The share of held-out patients whose label was right.
    accuracy: Share | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        scores = [cut.score for cut in self.cuts]
        if len(self.labels) != len(scores) + 1 or scores != sorted(scores):
            raise ValueError("cuts must rise, with one between each two labels")
        if not set(self.clinical_inputs) <= {term.feature for term in self.terms}:
            raise ValueError("terms must list each input of the clinical factors")
        return self

    @property
    def clinical_inputs(self) -> list[str]:
        return inputs_of(term.feature for term in self.blend.factors) if self.blend else []

    @property
    def imaging(self) -> list[Term]:
        clinical = self.clinical_inputs
        return [term for term in self.terms if term.feature not in clinical]

    @property
    def learned(self) -> tuple[str, ...]:
        return tuple(term.feature for term in self.imaging) if self.network else ()

    def look(self, slices: "Array", files: Files) -> dict[str, float]:
        if self.network is None:
            return {}
        from models.predictors.resnet import describe

        outputs = describe(slices, files(self.network.file), self.network.prefix)
        return {name: outputs[name] for name in self.learned}

    def rate(self, values: Mapping[str, float], files: Files) -> Rating:
        score = self._from_images(values, files)
        if self.blend:
            score = self.blend.score(score, values)
        starts = (
            f"{label} from {cut.score:z.2f}" for label, cut in zip(self.labels[1:], self.cuts, strict=True)
        )
        details = [f"The {self.name} is {score:z.2f}.", f"Its cut-offs are: {', '.join(starts)}."]
        if self.blend:
            used = (FACTORS[term.feature] for term in self.blend.factors)
            words = (
                f.words + " (not computable, so taken as average)" * (f.of(values) is None) for f in used
            )
            details.append(f"Beside the images it rests on: {', '.join(words)}.")
        if self.accuracy is not None:
            details.append(
                f"In cross-validation, its answer was exactly right for {self.accuracy:.0%} of patients."
            )
        band = bisect_right([cut.score for cut in self.cuts], score)
        return Rating(label=self.labels[band], score=score, details=tuple(details))

    def _from_images(self, values: Mapping[str, float], files: Files) -> float:
        if self.regressor is None:
            return self.intercept + sum(term.log_odds(values) for term in self.imaging)
        from models.predictors.packing import unpack
        from models.predictors.regressors import FORMS

        scaled = [term.scaled(values) for term in self.imaging]
        return self.intercept + FORMS[self.regressor.form](scaled, unpack(files(self.regressor.file)))
