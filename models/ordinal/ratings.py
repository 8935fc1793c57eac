"""What staging models said about a set of patients, and how right they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from analysis.volume import Array
from models.bundle import RADIOMICS
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.learning.nested import joined
from models.ordinal.blending import factor_values
from models.ordinal.scale import Scale
from models.performance import LEAST_PER_GROUP
from models.predictors.rater import Files
from models.predictors.staging import Stager
from models.predictors.terms import Validation
from models.statistics.estimate import Estimate, over_repeats
from models.statistics.ordinal import against_no_information, obuchowski
from models.statistics.roc import auc


@dataclass(frozen=True)
class Answers:
    """One model's, with a row for each repeat of a cross-validation. NaN where it lacked a clinical input.

    `chance` has a last axis: for each cut-off, the probability of that band or a higher one.
    """

    score: Array
    band: Array | None = None
    chance: Array | None = None

    @classmethod
    def of(cls, stager: Stager, cohort: Cohort, files: Files) -> "Answers":
        """By the very code that rates in the node."""
        needed = set(stager.clinical_inputs)
        ratings = [
            stager.rate(row, files) if needed <= row.keys() else None for row in cohort.rows(stager.terms)
        ]
        score = np.array([[rating and rating.score for rating in ratings]], float)
        band = np.array([[rating and stager.labels.index(rating.label) for rating in ratings]], float)
        lines = np.array([cut.line for cut in stager.cuts if cut.line])
        return cls(score, band, expit(lines[:, 0] + lines[:, 1] * score[..., None]) if lines.size else None)


@dataclass(frozen=True)
class Ratings:
    """`answers` also holds the scale's rivals. `far` marks the scans that the node would withhold."""

    name: str
    scale: Scale
    cohort: Cohort
    answers: dict[str, Answers]
    far: Array
    apparent: bool = False
    cross_validated: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        scale: Scale,
        cohort: Cohort,
        stagers: Mapping[str, Stager],
        files: Files,
        domain: Domain | None,
    ) -> "Ratings":
        answers = {model: Answers.of(stager, cohort, files) for model, stager in stagers.items()}
        answers |= {rival: Answers(factor_values(cohort, rival)[None]) for rival in scale.rivals}
        return cls(name, scale, cohort, answers, cohort.far(stagers[RADIOMICS].terms, domain)[None])

    @classmethod
    def pooled(
        cls, name: str, cohort: Cohort, sets: Sequence[tuple[int, Array]], folds: Sequence["Ratings"]
    ) -> "Ratings":
        """`sets` gives each fold's repeat and patients."""

        def pool(parts: Sequence[Answers]) -> Answers:
            given = (key for key, value in vars(parts[0]).items() if value is not None)
            return Answers(**{key: joined(sets, [vars(part)[key] for part in parts]) for key in given})

        answers = {model: pool([fold.answers[model] for fold in folds]) for model in folds[0].answers}
        far = joined(sets, [fold.far for fold in folds])
        return cls(name, folds[0].scale, cohort, answers, far, cross_validated=True)

    @property
    def models(self) -> list[str]:
        """Those that rated enough patients to be judged."""
        return [model for model in self.answers if self.usable(model) is not None]

    def usable(self, *models: str, start: int | None = None, among: Array | bool = True) -> Array | None:
        """The patients whom all `models` rated; None if too few lie on either side of the stage `start`."""
        rows = np.isfinite([self.answers[model].score[0] for model in models]).all(axis=0) & among
        above = self.cohort.stage[rows] >= (start or self.scale.recipe.first_advanced)
        return np.asarray(rows) if min(above.sum(), (~above).sum()) >= LEAST_PER_GROUP else None

    def index(self, model: str, start: int | None = None, among: Array | bool = True) -> Estimate | None:
        """The AUC for the stage `start` and above, or without one the Obuchowski index: the mean over repeats."""
        if self.usable(model, start=start, among=among) is None:
            return None
        found = []
        for score in self.answers[model].score:
            rows = np.isfinite(score) & among
            stage, ones = self.cohort.stage[rows], np.ones(rows.sum())
            found.append(auc(stage >= start, score[rows], ones) if start else obuchowski(stage, score[rows]))
        # A rival is a fixed formula, which no fold has fitted.
        return over_repeats(found, cross_validated=self.cross_validated and model not in self.scale.rivals)

    def headline(self, model: str = RADIOMICS) -> Estimate | None:
        """The scale's metric."""
        return self.index(model, None if self.scale.by_obuchowski else self.scale.recipe.first_advanced)

    def accuracy(self, model: str) -> tuple[float, float, float] | None:
        """Of the exact answer: the share that is right, the no-information rate, and p."""
        if (band := self.answers[model].band) is None or (rows := self.usable(model)) is None:
            return None
        return against_no_information(self.scale.band(self.cohort.stage[rows]), band[0, rows])

    def validation(self, model: str) -> Validation | None:
        if (found := self.headline(model)) is None:
            return None
        return Validation(
            metric=self.scale.metric,
            auc=found.value,
            auc_low=found.low,
            auc_high=found.high,
            patients=int(np.isfinite(self.answers[model].score[0]).sum()),
            how=self.name.lower(),
        )
