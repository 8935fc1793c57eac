"""nnU-Net's sliding window: where the tiles lie and how much each voxel of one counts."""

import math

import numpy as np

from analysis.volume import Array

STEP = 0.8


def tile_count(size: float, patch: int) -> int:
    return max(math.ceil((size - patch) / (patch * STEP)), 0) + 1


def covered_by(count: int, patch: int) -> int:
    """The most voxels that `count` tiles in a row may cover."""
    return patch + math.floor((count - 1) * patch * STEP)


def tile_starts(size: int, patch: int) -> list[int]:
    count = tile_count(size, patch)
    return [round((size - patch) / max(count - 1, 1) * i) for i in range(count)]


def tile_weights(patch: tuple[int, ...]) -> Array:
    z, y, x = (np.exp(-0.5 * ((np.arange(size) - size // 2) / (size / 8)) ** 2) for size in patch)
    return np.asarray(z[:, None, None] * y[:, None] * x, np.float32)
