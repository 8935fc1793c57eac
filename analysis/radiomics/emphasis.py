"""The GLRLM, GLSZM and GLDM count things by grey level and size, and share their formulas."""

from functools import cache

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.radiomics.statistics import EPSILON, mean_over_matrices
from analysis.volume import Array

# Each family's words for the thing counted, its size, the small and the large, and the level emphases.
_WORDS = {
    "glrlm": ("Run", "RunLength", "ShortRun", "LongRun", "GrayLevelRun"),
    "glszm": ("Zone", "SizeZone", "SmallArea", "LargeArea", "GrayLevelZone"),
    "gldm": ("Dependence", "Dependence", "SmallDependence", "LargeDependence", "GrayLevel"),
}


@cache
def _names(family: str) -> list[str]:
    """In the order of the rows that `_fill` writes."""
    thing, extent, small, large, grey = _WORDS[family]
    return [
        *("GrayLevelNonUniformity", "GrayLevelNonUniformityNormalized", "GrayLevelVariance"),
        *(f"{extent}NonUniformity", f"{extent}NonUniformityNormalized", f"{thing}Variance"),
        *(f"{thing}Percentage", f"{thing}Entropy", f"Low{grey}Emphasis", f"High{grey}Emphasis"),
        *(
            f"{size}{tone}Emphasis"
            for size in (small, large)
            for tone in ("", "LowGrayLevel", "HighGrayLevel")
        ),
    ]


def emphasis_features(
    family: str, counts: Array, levels: Levels, sizes: Array | None = None
) -> dict[str, float]:
    """Features of `counts[matrix, level, size]`, averaged over the matrices. Sizes default to 1, 2, ..."""
    if sizes is None:
        sizes = np.arange(1, counts.shape[2] + 1)
    table = np.zeros((len(_names(family)), len(counts)))
    _fill(np.ascontiguousarray(counts, np.int64), levels.present, sizes, levels.region.voxels, table)
    return mean_over_matrices(_names(family), table)


@kernel
def _fill(counts: Array, levels: Array, sizes: Array, voxels: int, table: Array) -> None:
    for matrix in range(len(counts)):
        out, total = table[:, matrix], counts[matrix].sum()
        by_level, by_size = np.zeros(len(levels)), np.zeros(len(sizes))
        for i in range(len(levels)):
            for j in range(len(sizes)):
                if counts[matrix, i, j]:
                    share, high, large = counts[matrix, i, j] / total, levels[i] ** 2, sizes[j] ** 2
                    by_level[i] += share
                    by_size[j] += share
                    out[7] -= share * np.log2(share + EPSILON)
                    out[8] += share / high
                    out[9] += share * high
                    for row, weighted in ((10, share / large), (13, share * large)):
                        out[row] += weighted
                        out[row + 1] += weighted / high
                        out[row + 2] += weighted * high
        out[1], out[2] = _purity_and_variance(by_level, levels)
        out[4], out[5] = _purity_and_variance(by_size, sizes)
        out[0], out[3], out[6] = out[1] * total, out[4] * total, total / voxels


@kernel
def _purity_and_variance(shares: Array, values: Array) -> tuple[float, float]:
    purity = mean = variance = 0.0
    for i in range(len(shares)):
        purity += shares[i] ** 2
        mean += shares[i] * values[i]
    for i in range(len(shares)):
        variance += shares[i] * (values[i] - mean) ** 2
    return purity, variance
