"""An estimate with its 95 % interval."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.volume import Array

Z_95 = float(stats.norm.ppf(0.975))
# In cross-validation, each of two patients helps to score the other. Without a true signal, a pair that agrees by
# chance so counts twice, which doubles the variance that independent predictions would have.
SHARED_TRAINING = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @property
    def low(self) -> float:
        return max(self.value - Z_95 * float(np.sqrt(self.variance)), self.bounds[0])

    @property
    def high(self) -> float:
        return min(self.value + Z_95 * float(np.sqrt(self.variance)), self.bounds[1])

    @property
    def z(self) -> float:
        if self.variance == 0:
            return 0.0 if self.value == 0 else float(np.copysign(np.inf, self.value))
        return self.value / float(np.sqrt(self.variance))

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        return float(2 * stats.norm.sf(abs(self.z)))


@dataclass(frozen=True)
class Proportion:
    """With Wilson's interval, for as many patients as the weights are worth."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, right: Array, weights: Array | None = None) -> "Proportion | None":
        if not len(right):
            return None
        value = float(np.average(right, weights=weights))
        count = len(right) if weights is None else weights.sum() ** 2 / (weights @ weights)
        return cls(value, *map(float, proportion_confint(value * count, count, method="wilson")))


def weighted_mean(values: Array, weights: Array) -> Estimate:
    """With equal weights, the variance is the usual s squared over n."""
    shares, count = weights / weights.sum(), len(values)
    mean = float(shares @ values)
    return Estimate(mean, float(shares**2 @ (values - mean) ** 2) * count / max(count - 1, 1))


def over_repeats(indices: Iterable[Estimate], *, cross_validated: bool) -> Estimate:
    """The mean of an AUC or its like. Repeats share their patients, so the variance does not shrink."""
    value, variance = np.mean([(one.value, one.variance) for one in indices], axis=0).tolist()
    return Estimate(min(value, 1), variance * (SHARED_TRAINING if cross_validated else 1), (0, 1))
