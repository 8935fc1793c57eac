"""How well a score follows an ordered outcome."""

import numpy as np
from scipy import stats

from analysis.volume import Array
from models.statistics.estimate import Estimate


def obuchowski(stage: Array, score: Array) -> Estimate:
    """The mean AUC over all pairs of stages, each weighted by the product of their sizes."""
    index = _from_wins(stage, _wins(stage, score))
    return Estimate(index.value, index.variance, (0, 1))


def obuchowski_difference(stage: Array, first: Array, second: Array) -> Estimate:
    return _from_wins(stage, _wins(stage, first) - _wins(stage, second))


def _wins(stage: Array, score: Array) -> Array:
    """For each patient, against how many of other stages the score gets the order right. A tie is half."""

    def below(others: Array, own: Array) -> Array:
        ordered = np.sort(others)
        return np.asarray(np.searchsorted(ordered, own, "left") + np.searchsorted(ordered, own, "right")) / 2

    wins = np.empty(len(stage))
    for level in np.unique(stage):
        own = stage == level
        wins[own] = below(score[stage < level], score[own]) + below(-score[stage > level], -score[own])
    return wins


def _from_wins(stage: Array, wins: Array) -> Estimate:
    """The variance is DeLong's, extended to more than two groups."""
    groups = [wins[stage == level] for level in np.unique(stage)]
    pairs = _unequal_pairs(stage)
    # A stage with one patient shows no spread, so it is given the most that a count of wins can have.
    most = ((len(stage) - 1) / 2) ** 2
    spread = sum(len(group) * group.var(ddof=1) if len(group) > 1 else most for group in groups)
    return Estimate(float(wins.sum() / (2 * pairs)), float(spread / pairs**2))


def _unequal_pairs(stage: Array) -> float:
    return float(len(stage) ** 2 - (np.bincount(stage) ** 2).sum()) / 2


def kendall_taus(x: Array, stage: Array) -> Array:
    """Kendall's tau-b of each column with the stage. SciPy's takes one column at a time, which is too slow."""
    surplus = np.zeros(x.shape[1])
    for level in np.unique(stage)[1:]:
        rows = stage <= level
        ranks = stats.rankdata(x[rows], axis=0)[stage[rows] == level]
        surplus += 2 * ranks.sum(axis=0) - len(ranks) * (rows.sum() + 1)
    untied = (stats.rankdata(x, "min", axis=0) - 1).sum(axis=0)
    return np.asarray(surplus / np.sqrt(np.maximum(untied * _unequal_pairs(stage), 1)))


def against_no_information(truth: Array, called: Array) -> tuple[float, float, float]:
    """The accuracy, that of always calling the commonest class, and the one-sided binomial p between them."""
    right, commonest = int((truth == called).sum()), float(np.bincount(truth).max() / len(truth))
    return (
        right / len(truth),
        commonest,
        float(stats.binomtest(right, len(truth), commonest, "greater").pvalue),
    )


def spearman(stage: Array, score: Array) -> tuple[float, float]:
    """Rho and its p. A constant score has no correlation."""
    if np.ptp(score) == 0:
        return 0.0, 1.0
    found = stats.spearmanr(stage, score)
    return float(found.statistic), float(found.pvalue)
