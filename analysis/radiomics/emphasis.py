"""The GLRLM, GLSZM and GLDM count things by grey level and size, and share their formulas."""

import numpy as np

from analysis.radiomics.levels import Levels
from analysis.radiomics.statistics import central_moment, entropy, mean_over_matrices
from analysis.volume import Array

# Each family's words for the thing counted, its size, the small and the large, and the level emphases.
_WORDS = {
    "glrlm": ("Run", "RunLength", "ShortRun", "LongRun", "GrayLevelRun"),
    "glszm": ("Zone", "SizeZone", "SmallArea", "LargeArea", "GrayLevelZone"),
    "gldm": ("Dependence", "Dependence", "SmallDependence", "LargeDependence", "GrayLevel"),
}


def emphasis_features(
    family: str, counts: Array, levels: Levels, sizes: Array | None = None
) -> dict[str, float]:
    """Features of `counts[matrix, level, size]`, averaged over the matrices. Sizes default to 1, 2, ..."""
    thing, extent, small, large, grey = _WORDS[family]
    size = np.arange(1.0, counts.shape[2] + 1) if sizes is None else sizes.astype(np.float64)
    level = levels.present.astype(np.float64)
    total = counts.sum(axis=(1, 2))
    joint = counts / total[:, None, None]
    by_level, by_size = joint.sum(axis=2), joint.sum(axis=1)
    small_by_level, large_by_level = joint @ size**-2, joint @ size**2
    level_purity, size_purity = (by_level**2).sum(axis=1), (by_size**2).sum(axis=1)
    return mean_over_matrices(
        {
            "GrayLevelNonUniformity": level_purity * total,
            "GrayLevelNonUniformityNormalized": level_purity,
            "GrayLevelVariance": central_moment(by_level, level, 2),
            f"Low{grey}Emphasis": by_level @ level**-2,
            f"High{grey}Emphasis": by_level @ level**2,
            f"{extent}NonUniformity": size_purity * total,
            f"{extent}NonUniformityNormalized": size_purity,
            f"{thing}Entropy": entropy(joint, axis=(1, 2)),
            f"{thing}Percentage": total / levels.region.voxels,
            f"{thing}Variance": central_moment(by_size, size, 2),
            f"{small}Emphasis": small_by_level.sum(axis=1),
            f"{small}LowGrayLevelEmphasis": small_by_level @ level**-2,
            f"{small}HighGrayLevelEmphasis": small_by_level @ level**2,
            f"{large}Emphasis": large_by_level.sum(axis=1),
            f"{large}LowGrayLevelEmphasis": large_by_level @ level**-2,
            f"{large}HighGrayLevelEmphasis": large_by_level @ level**2,
        }
    )
