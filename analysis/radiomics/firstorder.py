"""Statistics of a region's values, whatever their arrangement."""

import math

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.radiomics.statistics import entropy
from analysis.volume import Array


def firstorder_features(values: Array, levels: Levels, voxel_volume: float) -> dict[str, float]:
    # A flat region's skewness is the round-off in its mean, so sum in pyradiomics' order: before sorting.
    mean = float(values.mean())
    deviation, variance, third, fourth = _central_moments(values, mean)
    ordered = np.sort(values)
    p10, p25, median, p75, p90 = (_quantile(ordered, q) for q in (0.1, 0.25, 0.5, 0.75, 0.9))
    core = ordered[np.searchsorted(ordered, p10, "left") : np.searchsorted(ordered, p90, "right")]
    mean_square = variance + mean * mean
    shares = levels.counts / len(values)
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": mean_square * len(values),
        "Entropy": float(entropy(shares, axis=0)),
        "InterquartileRange": p75 - p25,
        "Kurtosis": fourth / variance**2 if variance**2 else 0.0,
        "Maximum": ordered[-1],
        "MeanAbsoluteDeviation": deviation,
        "Mean": mean,
        "Median": median,
        "Minimum": ordered[0],
        "Range": ordered[-1] - ordered[0],
        "RobustMeanAbsoluteDeviation": _central_moments(core, core.mean())[0] if core.size else math.nan,
        "RootMeanSquared": math.sqrt(mean_square),
        "Skewness": third / variance**1.5 if variance**1.5 else 0.0,
        "TotalEnergy": mean_square * len(values) * voxel_volume,
        "Uniformity": shares @ shares,
        "Variance": variance,
    }


def _quantile(ordered: Array, share: float) -> float:
    """Interpolated from the nearer side as NumPy does, since ties with the result decide the robust range."""
    position = (len(ordered) - 1) * share
    below = int(position)
    low, high = float(ordered[below]), float(ordered[min(below + 1, len(ordered) - 1)])
    part = position - below
    return low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part)


@kernel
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
