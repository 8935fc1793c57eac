"""Harrell's C-index, with the infinitesimal jackknife's variance as in R's survival."""

import numpy as np

from analysis.volume import Array
from models.statistics.estimate import Estimate


class Pairs:
    """Each death with everyone known to outlive it, which includes those censored on the same day."""

    def __init__(self, days: Array, died: Array) -> None:
        self.deaths = np.flatnonzero(died)
        when = days[self.deaths, None]
        self.comparable = (days > when) | ((days == when) & ~died)
        self.count = int(self.comparable.sum())

    def c_index(self, score: Array) -> float:
        """A higher score means an earlier death, and equal scores count half."""
        return float(sum(map(np.count_nonzero, self._right(score))) / (2 * self.count))

    def estimate(self, score: Array) -> Estimate:
        return Estimate(self.c_index(score), float((self._influence(score) ** 2).sum()), (0, 1))

    def difference(self, first: Array, second: Array) -> Estimate:
        variance = float(((self._influence(first) - self._influence(second)) ** 2).sum())
        return Estimate(self.c_index(first) - self.c_index(second), variance)

    def _right(self, score: Array) -> tuple[Array, Array]:
        """Two half marks for each pair, so that a tie earns one."""
        own = score[self.deaths, None]
        return self.comparable & (own > score), self.comparable & (own >= score)

    def _influence(self, score: Array) -> Array:
        excess = np.mean(self._right(score), axis=0) - self.c_index(score) * self.comparable
        influence = excess.sum(axis=0)
        influence[self.deaths] += excess.sum(axis=1)
        return np.asarray(influence / self.count)
