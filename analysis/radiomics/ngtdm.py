"""Features of the neighbouring grey tone difference matrix."""

import numpy as np

from analysis.radiomics.levels import Levels
from analysis.volume import Array

# pyradiomics' stand-in for the infinite coarseness of a flat region.
_FLAT_COARSENESS = 1e6


def ngtdm_features(difference: Array, levels: Levels) -> dict[str, float]:
    voxels, level = levels.region.voxels, levels.present
    share = levels.counts / voxels
    weighted = share * difference
    gap = np.abs(np.subtract.outer(level, level))
    pair_share = np.add.outer(share, share)
    spread = np.abs(np.subtract.outer(level * share, level * share)).sum()
    level_pairs = len(level) * (len(level) - 1)
    contrast = (np.outer(share, share) * gap**2).sum() * difference.sum() / voxels
    return {
        "Busyness": weighted.sum() / spread if spread else 0.0,
        "Coarseness": 1 / weighted.sum() if weighted.any() else _FLAT_COARSENESS,
        "Complexity": (gap * np.add.outer(weighted, weighted) / pair_share).sum() / voxels,
        "Contrast": contrast / level_pairs if level_pairs else 0.0,
        "Strength": (pair_share * gap**2).sum() / difference.sum() if difference.any() else 0.0,
    }
