"""The ways from standardised features to a linear score, and the pipelines that end in them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.learning.filters import Independent, Reproducible, Standardise, Uncorrelated
from models.learning.lasso import Lassos
from models.learning.options import Learner
from models.learning.path import cross_validate_path, stratified_folds
from models.predictors.logistic import Predictor

PENALTY_FOLDS = 10
BOOTSTRAPS, LEAST_CHOSEN_SHARE, LEAST_EFFECT = 100, 0.7, 0.5
FALLBACK_FEATURES = 3
# A normal prior this wide on each coefficient changes little, and keeps a fit to separable data finite.
PRIOR_SD = 2.5


class LinearLearner(BaseEstimator):  # type: ignore[misc]
    coef_: Array
    intercept_: float

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def decision_function(self, x: Array) -> Array:
        return np.asarray(x @ self.coef_ + self.intercept_)


class Logistic(LinearLearner):
    def __init__(self, seed: int = 0, prior_sd: float = PRIOR_SD) -> None:
        super().__init__(seed)
        self.prior_sd = prior_sd

    def fit(self, x: Array, event: Array, sample_weight: Array) -> Self:
        fit = LogisticRegression(C=self.prior_sd**2, solver="newton-cholesky").fit(x, event, sample_weight)
        self.coef_, self.intercept_ = fit.coef_[0], float(fit.intercept_[0])
        return self


class PlainLasso(LinearLearner):
    def fit(self, x: Array, event: Array, sample_weight: Array) -> Self:
        folds = stratified_folds(event, PENALTY_FOLDS, self.seed)
        path = cross_validate_path(x, event, sample_weight, folds)
        self.coef_, self.intercept_ = path.coefficients[path.best], float(path.intercepts[path.best])
        return self


class StableLasso(LinearLearner):
    """The paper's selection: a class-weighted LASSO, kept where bootstraps agree, then a plain logistic fit."""

    def fit(self, x: Array, event: Array, sample_weight: Array) -> Self:
        balanced = sample_weight / np.where(event, sample_weight @ event, sample_weight @ ~event)
        folds = stratified_folds(event, PENALTY_FOLDS, self.seed)
        self.path_ = cross_validate_path(x, event, balanced, folds)

        draws = np.random.default_rng(self.seed).multinomial(len(x), np.full(len(x), 1 / len(x)), BOOTSTRAPS)
        lassos = Lassos(x, event, draws * balanced)
        for penalty in self.path_.penalties[self.path_.best :: -10][::-1]:
            lassos.solve(penalty)
        share, effect = (lassos.coefficients != 0).mean(axis=0), np.abs(cohens_d(x, event))
        chosen = np.flatnonzero((share > LEAST_CHOSEN_SHARE) & (effect > LEAST_EFFECT))
        self.fell_back_ = not chosen.size
        if self.fell_back_:
            chosen = np.lexsort((-effect, -share))[:FALLBACK_FEATURES]

        refit = Logistic().fit(x[:, chosen], event, sample_weight)
        self.coef_, self.intercept_ = np.zeros(x.shape[1]), refit.intercept_
        self.coef_[chosen] = refit.coef_
        return self


def cohens_d(x: Array, event: Array) -> Array:
    cases, controls = x[event], x[~event]
    pooled = (len(cases) * cases.var(axis=0) + len(controls) * controls.var(axis=0)) / (len(x) - 2)
    return np.asarray((cases.mean(axis=0) - controls.mean(axis=0)) / np.sqrt(np.maximum(pooled, 1e-12)))


def inputs(cohort: Cohort) -> Array:
    """The features, and beside them any repeats, as `Reproducible` takes them."""
    return cohort.features if cohort.repeats is None else np.hstack([cohort.features, cohort.repeats])


def new_pipeline(learner: Learner, seed: int, *, with_repeats: bool) -> Pipeline:
    steps = [("reproducible", Reproducible())] * with_repeats + [("standardise", Standardise())]
    if learner is Learner.PAPER:
        pruning = [("uncorrelated", Uncorrelated()), ("independent", Independent())]
        return Pipeline([*steps, *pruning, ("learner", StableLasso(seed))])
    return Pipeline([*steps, ("learner", PlainLasso(seed))])


def as_predictor(pipeline: Pipeline, names: Sequence[str]) -> Predictor:
    """A fitted pipeline as plain data. `names` are its input's columns."""
    *filters, learner = (step for _, step in pipeline.steps)
    at = filters.index(pipeline["standardise"])
    named, columns = np.array(names), np.flatnonzero(learner.coef_)
    coefficients = learner.coef_[columns].tolist()
    for step in filters[:at]:
        named = named[step.kept_]
    for step in reversed(filters[at + 1 :]):
        columns = step.kept_[columns]
    terms = (filters[at].term(i, named, weight) for i, weight in zip(columns, coefficients, strict=True))
    return Predictor(intercept=learner.intercept_, terms=tuple(terms))
