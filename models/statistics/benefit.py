"""What a model adds: integrated discrimination improvement, and net benefit."""

import numpy as np

from analysis.volume import Array
from models.statistics.estimate import Estimate, weighted_mean


def idi(event: Array, new: Array, old: Array, weights: Array) -> Estimate:
    """How much further apart the new model puts the mean risks of patients with and without the event."""
    cases, controls = (weighted_mean((new - old)[rows], weights[rows]) for rows in (event, ~event))
    return Estimate(cases.value - controls.value, cases.variance + controls.variance)


def net_benefit(event: Array, probability: Array, weights: Array, thresholds: Array) -> Array:
    """True positives per patient, less false positives at the odds of each threshold."""
    treated = (probability > thresholds[:, None]) * weights / weights.sum()
    return np.asarray(treated @ event - treated @ ~event * thresholds / (1 - thresholds))
