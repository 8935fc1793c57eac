"""Features of the neighbouring grey tone difference matrix."""

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.volume import Array

# pyradiomics' stand-in for the infinite coarseness of a flat region.
_FLAT_COARSENESS = 1e6


def ngtdm_features(difference: Array, levels: Levels) -> dict[str, float]:
    names = "Busyness", "Coarseness", "Complexity", "Contrast", "Strength"
    return dict(zip(names, _features(difference, levels.present, levels.counts), strict=True))


@kernel
def _features(difference: Array, level: Array, counts: Array) -> tuple[float, float, float, float, float]:
    voxels, total = counts.sum(), difference.sum()
    weighted = spread = complexity = contrast = strength = 0.0
    for i in range(len(level)):
        own = counts[i] / voxels
        weighted += own * difference[i]
        for j in range(len(level)):
            other, gap = counts[j] / voxels, abs(level[i] - level[j])
            spread += abs(level[i] * own - level[j] * other)
            complexity += gap * (own * difference[i] + other * difference[j]) / (own + other)
            contrast += own * other * gap**2
            strength += (own + other) * gap**2
    return (
        weighted / spread if spread else 0.0,
        1 / weighted if weighted else _FLAT_COARSENESS,
        complexity / voxels,
        contrast * total / voxels / (len(level) * (len(level) - 1)) if len(level) > 1 else 0.0,
        strength / total if total else 0.0,
    )
