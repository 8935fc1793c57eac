"""Statistics of a region's values, whatever their arrangement."""

import math

import numpy as np

from analysis.jit import kernel, summing_kernel
from analysis.radiomics.levels import Levels
from analysis.radiomics.statistics import entropy
from analysis.volume import Array

_SHARES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_BUCKETS = 4096


def firstorder_features(
    values: Array, lowest: float, highest: float, levels: Levels, voxel_volume: float
) -> dict[str, float]:
    # A flat region's skewness is the round-off in its mean, so sum in pyradiomics' order.
    mean = float(values.mean())
    deviation, variance, third, fourth = _central_moments(values, mean)
    p10, p25, median, p75, p90 = _quantiles(values, lowest, highest)
    mean_square = variance + mean * mean
    shares = levels.counts / len(values)
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": mean_square * len(values),
        "Entropy": float(entropy(shares, axis=0)),
        "InterquartileRange": p75 - p25,
        "Kurtosis": fourth / variance**2 if variance**2 else 0.0,
        "Maximum": highest,
        "MeanAbsoluteDeviation": deviation,
        "Mean": mean,
        "Median": median,
        "Minimum": lowest,
        "Range": highest - lowest,
        "RobustMeanAbsoluteDeviation": _deviation_between(values, p10, p90),
        "RootMeanSquared": math.sqrt(mean_square),
        "Skewness": third / variance**1.5 if variance**1.5 else 0.0,
        "TotalEnergy": mean_square * len(values) * voxel_volume,
        "Uniformity": float(shares @ shares),
        "Variance": variance,
    }


def _quantiles(values: Array, lowest: float, highest: float) -> list[float]:
    """Interpolated from the nearer side as NumPy does, since ties with the result decide the robust range."""
    position = (len(values) - 1) * _SHARES
    below = position.astype(np.int64)
    near, ranks = _near_ranks(
        values, lowest, highest, np.minimum((below, below + 1), len(values) - 1).ravel()
    )
    near.sort()
    (low, high), part = near[ranks].reshape(2, -1), position - below
    return list(np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part)))


@kernel
def _near_ranks(values: Array, lowest: float, highest: float, ranks: Array) -> tuple[Array, Array]:
    """The few values that must be sorted to find those of these ranks, and their ranks among the few."""
    scale = _BUCKETS / max(highest - lowest, 1e-300)
    buckets, counts = np.empty(len(values), np.uint16), np.zeros(_BUCKETS + 1, np.int64)
    for index in range(len(values)):
        buckets[index] = np.int32((values[index] - lowest) * scale)
    for index in range(len(values)):
        counts[buckets[index]] += 1
    holders, wanted = np.searchsorted(counts.cumsum(), ranks, "right"), np.zeros(len(counts), np.uint8)
    wanted[holders] = 1
    near, found = np.empty((counts * wanted).sum() + 1), np.uint64(0)
    for index in range(len(values)):
        near[found] = values[index]
        found += wanted[buckets[index]]
    return near[:-1], ranks - (counts * (wanted == 0)).cumsum()[holders]


@summing_kernel
def _deviation_between(values: Array, low: float, high: float) -> float:
    """The mean absolute deviation of the values in this range; NaN if there are none."""
    count = total = deviation = 0.0
    for index in range(len(values)):
        inside = (low <= values[index]) & (values[index] <= high)
        count, total = count + inside, total + inside * values[index]
    for index in range(len(values)):
        deviation += ((low <= values[index]) & (values[index] <= high)) * abs(values[index] - total / count)
    return deviation / count


@summing_kernel
def _central_moments(values: Array, mean: float) -> tuple[float, float, float, float]:
    """The mean absolute deviation, then the second to fourth moments."""
    first = second = third = fourth = 0.0
    for index in range(len(values)):
        offset = values[index] - mean
        square = offset * offset
        first += abs(offset)
        second += square
        third += square * offset
        fourth += square * square
    count = len(values)
    return first / count, second / count, third / count, fourth / count
