"""Inverse-probability-of-censoring weights."""

import numpy as np
from scipy import stats

from analysis.volume import Array

MOMENT_DAYS = 1e-6


def censoring_weights(days: Array, censored: Array) -> Array:
    """0 for a patient who was lost; the others are weighted up to stand for those lost before their outcome.

    `days` runs to the event, death, transplant or loss, and at most to the horizon.
    """
    if not censored.any():
        return np.ones(len(censored))
    # On a day with both, the outcome comes before the loss.
    known = days[~censored] - MOMENT_DAYS
    still_followed = stats.ecdf(stats.CensoredData(uncensored=days[censored], right=known)).sf
    weights = np.zeros(len(days))
    weights[~censored] = 1 / still_followed.evaluate(known)
    return weights
