"""Instance normalisation and the leaky ReLU after it, in place.

OpenVINO's own normalisation sums two million float32 values in an order that depends on the number of threads,
which moves borders by a voxel here and there. This gives the same bits on any number.
"""

import math

import numpy as np

from analysis.jit import kernel
from analysis.threads import in_parallel, slabs, thread_count
from analysis.volume import Array

# Voxels that are taken together, so that a row fills the vector units even with few channels.
ROW_VOXELS = 16


def activate(values: Array, norm: Array) -> None:
    """`values` has the channels last, and `norm` is a layer's."""
    depth, height, width, channels = values.shape
    together = math.gcd(height * width, ROW_VOXELS)
    rows = values.reshape(depth, -1, together * channels)
    sums, parts = np.zeros((depth, 2, together * channels)), slabs(depth, thread_count())
    in_parallel(lambda slab: _sum(rows[slab], sums[slab]), parts)
    mean, square = sums.reshape(depth, 2, together, channels).sum(axis=(0, 2)) / (depth * height * width)
    gain, offset, epsilon, slope = norm
    scale = gain / np.sqrt(np.maximum(square - mean**2, 0) + epsilon)
    factors = np.tile(np.array([mean, scale, offset, slope], np.float32), together)
    in_parallel(lambda slab: _apply(rows[slab], *factors), parts)


@kernel
def _sum(rows: Array, sums: Array) -> None:
    for z in range(len(rows)):
        plain, squared = sums[z, 0], sums[z, 1]
        for y in range(rows.shape[1]):
            row = rows[z, y]
            for at in range(len(row)):
                value = np.float64(row[at])
                plain[at] += value
                squared[at] += value * value


@kernel
def _apply(rows: Array, mean: Array, scale: Array, offset: Array, slope: Array) -> None:
    for z in range(len(rows)):
        for y in range(rows.shape[1]):
            row = rows[z, y]
            for at in range(len(row)):
                value = (row[at] - mean[at]) * scale[at] + offset[at]
                row[at] = max(value, np.float32(0)) + min(value, np.float32(0)) * slope[at]
