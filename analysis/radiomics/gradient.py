"""The magnitude of the gradient by central differences, in ITK's order and precision."""

import numpy as np

from analysis.jit import kernel
from analysis.masks import grow
from analysis.volume import Array, Box


def gradient_magnitude(pixels: Array, spacing: Array, box: Box) -> Array:
    """Within `box`. Beyond the image its edge repeats."""
    near = grow(box, 1, pixels.shape)
    missing = [(1 - (b.start - n.start), 1 - (n.stop - b.stop)) for b, n in zip(box, near, strict=True)]
    padded = np.pad(np.ascontiguousarray(pixels[near]), missing, mode="edge")
    magnitude = np.empty(pixels[box].shape, np.float32)
    _differentiate(padded.astype(np.float64), 0.5 * (1 / spacing), magnitude)
    return magnitude


@kernel
def _differentiate(padded: Array, weights: Array, magnitude: Array) -> None:
    wz, wy, wx = weights[0], weights[1], weights[2]
    for z in range(magnitude.shape[0]):
        for y in range(magnitude.shape[1]):
            for x in range(magnitude.shape[2]):
                dx = wx * padded[z + 1, y + 1, x + 2] - wx * padded[z + 1, y + 1, x]
                dy = wy * padded[z + 1, y + 2, x + 1] - wy * padded[z + 1, y, x + 1]
                dz = wz * padded[z + 2, y + 1, x + 1] - wz * padded[z, y + 1, x + 1]
                magnitude[z, y, x] = np.sqrt(dx * dx + dy * dy + dz * dz)
