"""Resampling as TotalSegmentator does it, by `scipy.ndimage.zoom`: corner voxel on corner voxel."""

import numpy as np

from analysis.jit import kernel
from analysis.volume import Array


def zoomed_shape(shape: tuple[int, ...], spacing: Array, target: float) -> tuple[int, ...]:
    # TotalSegmentator reads the spacing from a NIfTI header, in float32.
    factors = spacing.astype(np.float32).astype(float) / target
    return tuple(max(round(size * factor), 1) for size, factor in zip(shape, factors.tolist(), strict=True))


def zoom_image(image: Array, shape: tuple[int, ...]) -> Array:
    """Linear interpolation, truncated to whole numbers."""
    taps, weights = [], []
    for size, target in zip(image.shape, shape, strict=True):
        positions = _positions(size, target)
        below = np.floor(positions)
        weight = 1 - (positions - below)
        taps.append(np.minimum(np.stack([below, below + 1], 1), size - 1).astype(np.int64))
        weights.append(np.stack([weight, 1 - weight], 1))
    zoomed = np.empty(shape, np.float32)
    _interpolate(image, tuple(taps), tuple(weights), zoomed)
    return zoomed


def zoom_labels(labels: Array, shape: tuple[int, ...]) -> Array:
    """Nearest neighbour."""
    for axis in (2, 1, 0):
        nearest = np.floor(_positions(labels.shape[axis], shape[axis]) + 0.5).astype(int)
        labels = labels.take(nearest, axis)
    return labels


def _positions(size: int, target: int) -> Array:
    return np.asarray(np.minimum(np.arange(target) * ((size - 1) / max(target - 1, 1)), size - 1))


@kernel
def _interpolate(image: Array, taps: tuple[Array, ...], weights: tuple[Array, ...], out: Array) -> None:
    zs, ys, xs = taps
    z_weights, y_weights, x_weights = weights
    # The sum runs in SciPy's order, because truncation turns a last-digit difference into a whole unit.
    for z in range(out.shape[0]):
        for y in range(out.shape[1]):
            for x in range(out.shape[2]):
                total = 0.0
                for i in range(2):
                    for j in range(2):
                        for k in range(2):
                            value = float(image[zs[z, k], ys[y, j], xs[x, i]])
                            total += value * x_weights[x, i] * y_weights[y, j] * z_weights[z, k]
                out[z, y, x] = int(total)
