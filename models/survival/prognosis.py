"""Survival scores and risk groups for a set of patients, and how good they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array
from models.bundle import INTEGRATED, RADIOMICS
from models.cohort.cohort import Cohort
from models.cohort.follow_up import DAYS_PER
from models.domain import Domain
from models.learning.nested import joined
from models.performance import LEAST_PER_GROUP
from models.predictors.rater import Files, Rater
from models.predictors.survival import GROUPS, Alive, Outlook
from models.statistics.estimate import Estimate, over_repeats
from models.statistics.harrell import Pairs
from models.statistics.kaplan_meier import Curve
from models.statistics.timed_roc import auc_at

AUC_YEARS, SURVIVAL_YEARS = (1, 2, 3, 4, 5), (1, 3, 5)
# Survival is quoted for a time only if this many of a group would have been followed so long, had none died.
LEAST_FOLLOWED = 10


@dataclass(frozen=True)
class Scored:
    """The patients whom one model scored. `c_index` is the mean over repeats, and the rest is from the first."""

    days: Array
    died: Array
    score: Array
    group: Array
    c_index: Estimate

    def of_group(self, group: int) -> tuple[Array, Array]:
        return self.days[self.group == group], self.died[self.group == group]

    def areas(self) -> dict[int, Estimate | None]:
        return {y: auc_at(y * DAYS_PER["year"], self.days, self.died, self.score) for y in AUC_YEARS}

    def outlook(self, group: int) -> Outlook:
        days, died = self.of_group(group)
        alive = []
        for years in SURVIVAL_YEARS:
            if not (at_risk := (days > (day := years * DAYS_PER["year"])).sum()):
                break
            share, low, high = Curve.of(days, died).at(day).tolist()
            if round(at_risk / share) >= LEAST_FOLLOWED:
                alive.append(Alive(years=years, share=share, interval=None if np.isnan(low) else (low, high)))
        return Outlook(patients=len(days), alive=tuple(alive))


@dataclass(frozen=True)
class Prognoses:
    """For each model, a row of scores and of groups for each repeat. Both are NaN where it could not score."""

    name: str
    cohort: Cohort
    score: dict[str, Array]
    group: dict[str, Array]
    far: Array
    cross_validated: bool = False

    @classmethod
    def of(
        cls, name: str, cohort: Cohort, raters: Mapping[str, Rater], files: Files, domain: Domain | None
    ) -> "Prognoses":
        """By the very code that scores in the node, which needs every clinical input of a model to be known."""
        score, group = ({model: np.full((1, len(cohort)), np.nan) for model in raters} for _ in range(2))
        for model, rater in raters.items():
            clinical = {term.feature for term in rater.terms} - set(cohort.names)
            for row, values in enumerate(cohort.rows(rater.terms)):
                if clinical <= values.keys():
                    rating = rater.rate(values, files)
                    score[model][0, row], group[model][0, row] = rating.score, GROUPS.index(rating.label)
        return cls(name, cohort, score, group, cohort.far(raters[RADIOMICS].terms, domain)[None])

    @classmethod
    def pooled(
        cls, name: str, cohort: Cohort, sets: Sequence[tuple[int, Array]], folds: Sequence["Prognoses"]
    ) -> "Prognoses":
        """The held-out folds together, for the models that every fold has."""
        models = [model for model in folds[0].score if all(model in fold.score for fold in folds)]
        score = {model: joined(sets, [fold.score[model] for fold in folds]) for model in models}
        group = {model: joined(sets, [fold.group[model] for fold in folds]) for model in models}
        return cls(
            name, cohort, score, group, joined(sets, [fold.far for fold in folds]), cross_validated=True
        )

    def scored(self) -> dict[str, Scored]:
        """The models with enough deaths to be judged by, the paper's first."""
        found = {}
        for model in (model for model in (INTEGRATED, RADIOMICS) if model in self.score):
            rows, pairs = self._usable(model)
            if pairs:
                scores = self.score[model][:, rows]
                c_index = over_repeats(map(pairs.estimate, scores), cross_validated=self.cross_validated)
                days, died = self.cohort.days[rows], self.cohort.event[rows]
                found[model] = Scored(days, died, scores[0], self.group[model][0, rows], c_index)
        return found

    def headline(self) -> tuple[str, Scored]:
        if not (found := self.scored()):
            raise Declined(
                f"too few deaths: a C-index needs at least {LEAST_PER_GROUP}, and patients who outlived them"
            )
        return next(iter(found.items()))

    def gain(self) -> Estimate | None:
        """The integrated model's C-index less the radiomics model's, on the patients whom both scored."""
        if INTEGRATED not in self.score:
            return None
        rows, pairs = self._usable(INTEGRATED)
        both = self.score[INTEGRATED][0, rows], self.score[RADIOMICS][0, rows]
        return pairs.difference(*both) if pairs else None

    def _usable(self, model: str) -> tuple[Array, Pairs | None]:
        rows = np.isfinite(self.score[model]).all(axis=0)
        pairs = Pairs(self.cohort.days[rows], self.cohort.event[rows])
        return np.asarray(rows), pairs if pairs.count and len(pairs.deaths) >= LEAST_PER_GROUP else None
