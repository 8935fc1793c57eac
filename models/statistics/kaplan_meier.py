"""Survival curves, with Greenwood's log-log intervals."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.volume import Array

ROUND_OFF = 1e-9


@dataclass(frozen=True)
class Curve:
    """`shares` has a column for each of `days`: the share alive from then on, and its 95 % limits or NaN."""

    days: Array
    shares: Array

    @classmethod
    def of(cls, days: Array, died: Array) -> "Curve":
        alive = stats.ecdf(stats.CensoredData.right_censored(days, ~died)).sf
        # SciPy warns that a share of 0 or 1 has no interval.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            band = alive.confidence_interval(method="log-log")
        shares = np.array([alive.probabilities, band.low.probabilities, band.high.probabilities])
        return cls(np.r_[0, alive.quantiles], np.column_stack([[1, np.nan, np.nan], shares]))

    def at(self, day: float) -> Array:
        return self.shares[:, np.searchsorted(self.days, day, "right") - 1]

    def median(self) -> list[float | None]:
        """The median and its limits, or None where not reached. A stretch at exactly a half gives its middle."""

        def crossing(shares: Array) -> float | None:
            reached, passed = (self.days[shares < 0.5 + margin] for margin in (ROUND_OFF, -ROUND_OFF))
            return float(reached[0] + np.r_[passed, self.days[-1]][0]) / 2 if reached.size else None

        return [crossing(shares) for shares in self.shares]
