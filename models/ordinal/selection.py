"""Steps of a pipeline that choose columns by the stage. Each says in `fell_back_` if none met its rule."""

from typing import Self

import numpy as np
from scipy import stats
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from analysis.volume import Array
from models.learning.filters import Filter
from models.learning.learners import FALLBACK_FEATURES, PENALTY_FOLDS
from models.learning.path import cross_validate_path, stratified_folds
from models.statistics.ordinal import kendall_taus

SIGNIFICANCE, ENTER_P, LEAVE_P = 0.05, 0.05, 0.1


class ByStage(Filter):
    """Takes the columns that follow the stage best where its own rule leaves none."""

    def fit(self, x: Array, stage: Array) -> Self:  # type: ignore[override]
        self.kept_ = np.sort(self._choose(x, stage))
        self.fell_back_ = not self.kept_.size
        if self.fell_back_:
            self.kept_ = np.sort(_ranked(x, stage)[:FALLBACK_FEATURES])
        return self

    def _choose(self, x: Array, stage: Array) -> Array:
        raise NotImplementedError


def _ranked(x: Array, stage: Array) -> Array:
    return np.argsort(-np.abs(kendall_taus(x, stage)), kind="stable")


class Associated(ByStage):
    def __init__(self, least: float) -> None:
        self.least = least

    def _choose(self, x: Array, stage: Array) -> Array:
        return np.flatnonzero(np.abs(kendall_taus(x, stage)) >= self.least)


class Strongest(ByStage):
    def __init__(self, count: int) -> None:
        self.count = count

    def _choose(self, x: Array, stage: Array) -> Array:
        return _ranked(x, stage)[: self.count]


class ByLasso(ByStage):
    """The columns of a logistic LASSO for an advanced stage, at the penalty of least deviance."""

    def __init__(self, first_advanced: int, seed: int) -> None:
        self.first_advanced, self.seed = first_advanced, seed

    def _choose(self, x: Array, stage: Array) -> Array:
        advanced = stage >= self.first_advanced
        folds = stratified_folds(advanced, PENALTY_FOLDS, self.seed)
        self.path_ = cross_validate_path(x, advanced, np.ones(len(x)), folds)
        return np.flatnonzero(self.path_.coefficients[self.path_.best])


def significant(x: Array, stage: Array) -> Array:
    return np.flatnonzero([stats.kendalltau(column, stage).pvalue < SIGNIFICANCE for column in x.T])


def forward_logistic(x: Array, event: Array) -> Array:
    """The columns that stepwise selection by likelihood ratio ends on."""

    def deviance(columns: frozenset[int]) -> float:
        design = np.column_stack([np.ones(len(x)), x[:, sorted(columns)]])
        return float(GLM(event.astype(float), design, Binomial()).fit().deviance)

    chosen: frozenset[int] = frozenset()
    tried = set()
    while chosen not in tried:
        tried.add(chosen)
        now = deviance(chosen)
        p = {c: stats.chi2.sf(abs(deviance(chosen ^ {c}) - now), 1) for c in range(x.shape[1])}
        leaving = [c for c in p if c in chosen and p[c] > LEAVE_P]
        entering = [c for c in p if c not in chosen and p[c] < ENTER_P]
        if leaving or entering:
            chosen ^= {max(leaving, key=p.__getitem__) if leaving else min(entering, key=p.__getitem__)}
    return np.array(sorted(chosen), int)
