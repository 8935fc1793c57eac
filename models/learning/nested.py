"""Nested cross-validation: the whole of a recipe's fit runs again without each fold."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.learning.options import Options
from models.learning.path import stratified_folds
from models.performance import Predictions
from models.predictors.logistic import Predictor

NAME = "Nested cross-validation"


class Fit(Protocol):
    """A recipe's logistic models, fitted to one set of patients."""

    @property
    def predictors(self) -> dict[str, Predictor]: ...

    @property
    def domain(self) -> Domain | None: ...


def strata(cohort: Cohort) -> Array:
    return np.asarray(cohort.event + 2 * cohort.censored)


def held_out_sets(cohort: Cohort, options: Options) -> list[tuple[int, Array]]:
    """For each fold of each repeat: the repeat, and which patients are held out."""
    repeats = (
        stratified_folds(strata(cohort), options.folds, options.seed + r) for r in range(options.repeats)
    )
    return [
        (repeat, folds == fold) for repeat, folds in enumerate(repeats) for fold in range(folds.max() + 1)
    ]


def pool(cohort: Cohort, sets: Sequence[tuple[int, Array]], fits: Sequence[Fit]) -> Predictions:
    """Each patient's prediction by the models that were fitted without them."""
    shape = sets[-1][0] + 1, len(cohort)
    probability, threshold = ({model: np.empty(shape) for model in fits[0].predictors} for _ in range(2))
    far = np.empty(shape, bool)
    for (repeat, rows), fitted in zip(sets, fits, strict=True):
        fold = Predictions.of(NAME, cohort.take(rows), fitted.predictors, fitted.domain)
        far[repeat, rows] = fold.far[0]
        for model in probability:
            probability[model][repeat, rows] = fold.probability[model][0]
            threshold[model][repeat, rows] = fold.threshold[model][0]
    return Predictions(NAME, cohort, probability, threshold, far)
