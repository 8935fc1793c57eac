"""The area under the ROC curve, with DeLong's variance and tests."""

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

from analysis.volume import Array
from models.statistics.estimate import Estimate, weighted_mean


def auc(event: Array, score: Array, weights: Array) -> Estimate:
    area = _from_placements(event, _placements(event, score, weights), weights)
    return Estimate(area.value, area.variance, (0, 1))


def auc_difference(event: Array, first: Array, second: Array, weights: Array) -> Estimate:
    """The first score's AUC minus the second's, on the same patients."""
    return _from_placements(
        event, _placements(event, first, weights) - _placements(event, second, weights), weights
    )


def unpaired_p(first: Estimate, first_count: int, second: Estimate, second_count: int) -> float:
    """For two AUCs from different patients, by Welch's t as in R's pROC."""
    difference = Estimate(first.value - second.value, first.variance + second.variance)
    if difference.variance == 0:
        return difference.p
    spread = first.variance**2 / (first_count - 1) + second.variance**2 / (second_count - 1)
    return float(2 * stats.t.sf(abs(difference.z), difference.variance**2 / spread))


def youden_threshold(event: Array, score: Array, weights: Array) -> float:
    """Midway between the two scores where sensitivity plus specificity peaks."""
    false, true, cuts = roc_curve(event, score, sample_weight=weights, drop_intermediate=False)
    best = 1 + int(np.argmax((true - false)[1:]))
    return float(cuts[best : best + 2].mean())


def _placements(event: Array, score: Array, weights: Array) -> Array:
    """For each patient, the share of the other group against whom the score gets the order right."""
    placements = np.empty(len(score))
    for group in (True, False):
        own, other = event == group, event != group
        order = np.argsort(score[other])
        shares = np.concatenate([[0], np.cumsum(weights[other][order])]) / weights[other].sum()
        left, right = (np.searchsorted(score[other][order], score[own], side) for side in ("left", "right"))
        below = (shares[left] + shares[right]) / 2
        placements[own] = below if group else 1 - below
    return placements


def _from_placements(event: Array, placements: Array, weights: Array) -> Estimate:
    cases, controls = (weighted_mean(placements[rows], weights[rows]) for rows in (event, ~event))
    return Estimate(cases.value, cases.variance + controls.variance)
