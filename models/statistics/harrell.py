"""Harrell's C-index, with the infinitesimal jackknife's variance as in R's survival."""

import numpy as np

from analysis.jit import kernel
from analysis.volume import Array
from models.statistics.estimate import Estimate


class Pairs:
    """Each death with everyone known to outlive it, which includes those censored on the same day."""

    def __init__(self, days: Array, died: Array) -> None:
        self._order = np.lexsort((~died, days))
        self.deaths = np.flatnonzero(died[self._order])
        # In that order, those who outlive a death are all from some place on.
        keys = 2 * np.unique(days, return_inverse=True)[1][self._order] + ~died[self._order]
        self._later = np.searchsorted(keys, keys[self.deaths], "right")
        self.count = int((len(days) - self._later).sum())

    def c_index(self, score: Array) -> float:
        """A higher score means an earlier death, and equal scores count half."""
        return float(self._marks(score, 0).sum() / (2 * self.count))

    def estimate(self, score: Array) -> Estimate:
        return Estimate(self.c_index(score), float((self._influence(score) ** 2).sum()), (0, 1))

    def difference(self, first: Array, second: Array) -> Estimate:
        variance = float(((self._influence(first) - self._influence(second)) ** 2).sum())
        return Estimate(self.c_index(first) - self.c_index(second), variance)

    def _marks(self, score: Array, expected: float) -> Array:
        return _marks(score[self._order].astype(np.float64), self.deaths, self._later, expected)

    def _influence(self, score: Array) -> Array:
        return np.asarray(self._marks(score, self.c_index(score)) / self.count)


@kernel
def _marks(score: Array, deaths: Array, later: Array, expected: float) -> Array:
    """For each patient, the sum over their pairs of 1 if in order or a half if tied, less `expected`."""
    marks = np.zeros(len(score))
    for death, first in zip(deaths, later):  # noqa: B905 - Numba has no `strict`
        own, others, theirs, halves = score[death], score[first:], marks[first:], 0
        for other in range(len(others)):
            half_marks = (own > others[other]) + (own >= others[other])
            theirs[other] += half_marks / 2 - expected
            halves += half_marks
        marks[death] += halves / 2 - expected * len(others)
    return marks
