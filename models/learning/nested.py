"""Nested cross-validation: the whole of a recipe's fit runs again without each fold."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import numpy as np

from analysis.threads import thread_pool
from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.learning.options import Options
from models.learning.path import stratified_folds
from models.performance import Predictions
from models.predictors.logistic import Predictor
from models.recipes.recipe import Progress

NAME = "Nested cross-validation"
T = TypeVar("T")


class Fit(Protocol):
    """A recipe's logistic models, fitted to one set of patients."""

    @property
    def predictors(self) -> dict[str, Predictor]: ...

    @property
    def domain(self) -> Domain | None: ...


def held_out_sets(cohort: Cohort, options: Options, strata: Array | None = None) -> list[tuple[int, Array]]:
    """For each fold of each repeat: the repeat, and which patients are held out. `strata` defaults to the outcome."""
    strata = cohort.event + 2 * cohort.censored if strata is None else strata
    with rare_strata_allowed():
        repeats = [stratified_folds(strata, options.folds, options.seed + r) for r in range(options.repeats)]
    return [(repeat, folds == fold) for repeat, folds in enumerate(repeats) for fold in np.unique(folds)]


def rare_strata_allowed() -> AbstractContextManager[None]:
    """scikit-learn warns of each fold that a rare stratum does not reach, and statsmodels of separable ones."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def fit_each(
    fit: Callable[[Cohort], T], cohort: Cohort, selections: Sequence[Array], progress: Progress
) -> list[T]:
    """One fit to each selection of the patients, side by side."""
    fits = []
    with rare_strata_allowed(), thread_pool() as threads:
        progress(0, len(selections))
        for fitted in threads.map(lambda rows: fit(cohort.take(rows)), selections):
            fits.append(fitted)
            progress(len(fits), len(selections))
    return fits


def joined(sets: Sequence[tuple[int, Array]], parts: Sequence[Array]) -> Array:
    """Each fold's single row of values, put back in the patients' order with a row for each repeat."""
    last_repeat, rows = sets[-1]
    whole = np.empty((last_repeat + 1, len(rows), *parts[0].shape[2:]), parts[0].dtype)
    for place, part in zip(sets, parts, strict=True):
        whole[place] = part[0]
    return whole


def pool(cohort: Cohort, sets: Sequence[tuple[int, Array]], fits: Sequence[Fit]) -> Predictions:
    """Each patient's prediction by the models that were fitted without them."""
    folds = [
        Predictions.of(NAME, cohort.take(rows), fitted.predictors, fitted.domain)
        for (_, rows), fitted in zip(sets, fits, strict=True)
    ]
    models = fits[0].predictors
    probability = {model: joined(sets, [fold.probability[model] for fold in folds]) for model in models}
    threshold = {model: joined(sets, [fold.threshold[model] for fold in folds]) for model in models}
    far = joined(sets, [fold.far for fold in folds])
    return Predictions(NAME, cohort, probability, threshold, far, cross_validated=True)
