"""Outlines as another reader might have drawn them, to find the features that hang on the exact border."""

import numpy as np
from scipy import ndimage

from analysis.masks import bounding_box, widen
from analysis.volume import Array, Volume

# About one voxel of the networks, varying over about the width of a vessel or a loop of bowel.
SHIFT_MM, SMOOTHNESS_MM = 1.5, 10.0


def perturbed(regions: Volume, seed: int) -> Volume:
    """The regions under a smooth random warp."""
    moved = np.zeros_like(regions.array)
    if (box := bounding_box(regions.array)) is None:
        return regions
    flat = box[0].stop - box[0].start == 1  # a region on one slice stays on it
    box = widen(box, 4 * SHIFT_MM, regions)
    source, random = regions.array[box], np.random.default_rng(seed)

    def places(axis: int) -> Array:
        """Where each voxel takes its label from along one axis, by a shift that varies over the other two."""
        shape = [1 if other == axis else size for other, size in enumerate(source.shape)]
        field = ndimage.gaussian_filter(
            random.normal(size=shape), SMOOTHNESS_MM / regions.spacing, mode="wrap"
        )
        return np.asarray(np.rint(field / np.sqrt(np.mean(field**2)) * SHIFT_MM / regions.spacing[axis]), int)

    (by_slice,), by_row, by_column = (places(axis) for axis in range(3))
    rows, columns = np.ogrid[: source.shape[1], : source.shape[2]]
    for level in range(len(source)):
        indices = level + by_slice * (not flat), rows + by_row[level], columns + by_column[level]
        moved[box][level] = source[
            tuple(np.clip(i, 0, n - 1) for i, n in zip(indices, source.shape, strict=True))
        ]
    return regions.with_array(moved)
