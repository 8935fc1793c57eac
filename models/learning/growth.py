"""Fitting a ridge model to binned features, added in the order of their rank until its AUC levels off."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from analysis.volume import Array
from models.bundle import RADIOMICS
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.learning.binning import Binned
from models.learning.filters import Reproducible
from models.learning.learners import Logistic, as_predictor, inputs
from models.learning.options import Options
from models.learning.path import stratified_folds
from models.learning.ranking import Ranked
from models.learning.recalibration import recalibrated
from models.predictors.logistic import Predictor
from models.statistics.roc import auc

LEAST_ICC = 0.7
INNER_FOLDS = 5
MOST_FEATURES = 30
# The AUC has levelled off once this many further features do not raise it by so much.
PATIENCE, LEAST_GAIN = 10, 0.005
# In log-odds for one standard deviation of a bin number.
RIDGE_SD = 0.5


@dataclass(frozen=True)
class Grown:
    """`areas` is the inner cross-validated AUC with one feature, two, and so on. `size` is the number chosen."""

    predictors: dict[str, Predictor]
    domain: Domain | None
    pipeline: Pipeline
    areas: list[float]
    size: int


def fit_grown(cohort: Cohort, options: Options) -> Grown:
    x, event, weights = inputs(cohort), cohort.event, cohort.weights
    folds = stratified_folds(event, INNER_FOLDS, options.seed)

    def new_pipeline(count: int) -> Pipeline:
        steps = [("reproducible", Reproducible(LEAST_ICC))] * (cohort.repeats is not None)
        learner = Logistic(prior_sd=RIDGE_SD)
        return Pipeline(
            [*steps, ("standardise", Binned()), ("ranked", Ranked(count, options.seed)), ("learner", learner)]
        )

    # Ranked again without each fold: under one ranking of all patients, noise would go on raising the AUC.
    trainings = [folds != fold for fold in range(folds.max() + 1)]
    ranked = [new_pipeline(MOST_FEATURES)[:-1].fit(x[rows], event[rows]).transform(x) for rows in trainings]

    def out_of_fold(count: int) -> Array:
        scores = np.empty(len(x))
        for rows, columns in zip(trainings, ranked, strict=True):
            model = Logistic(prior_sd=RIDGE_SD).fit(columns[rows, :count], event[rows], weights[rows])
            scores[~rows] = model.decision_function(columns[~rows, :count])
        return scores

    areas: list[float] = []
    size, most = 1, max(columns.shape[1] for columns in ranked)
    while len(areas) < min(size + PATIENCE, most):
        areas.append(auc(event, out_of_fold(len(areas) + 1), weights).value)
        if areas[-1] > areas[size - 1] + LEAST_GAIN:
            size = len(areas)
    pipeline = new_pipeline(size).fit(x, event, learner__sample_weight=weights)
    predictor = recalibrated(as_predictor(pipeline, cohort.names), out_of_fold(size), event, weights)
    return Grown({RADIOMICS: predictor}, Domain.covering(cohort.conditions), pipeline, areas, size)
