"""Boxes, distances and overlap of binary masks."""

import edt
import numpy as np

from analysis.threads import thread_count
from analysis.volume import Array, Box, Volume


def bounding_box(mask: Array, label: int | None = None) -> Box | None:
    """The smallest box around a label's voxels, or around all that are not zero; None if there are none."""
    # A slice at a time, since a temporary the size of a scan costs as much as measuring a small organ.
    slices = np.flatnonzero([plane.any() if label is None else label in plane for plane in mask])
    if not slices.size:
        return None
    slab = mask[slices[0] : slices[-1] + 1]
    shadow = np.asarray((slab if label is None else slab == label).any(axis=0))
    found = slices, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return tuple(slice(int(indices[0]), int(indices[-1]) + 1) for indices in found)


def widen(box: Box, mm: float, grid: Volume) -> Box:
    """Add at least `mm` on every side, as far as the grid reaches."""
    return grow(box, np.ceil(mm / grid.spacing - 1e-6).astype(int), grid.array.shape)


def grow(box: Box, voxels: int | Array, shape: tuple[int, ...]) -> Box:
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, size))
        for side, margin, size in zip(box, np.broadcast_to(voxels, 3).tolist(), shape, strict=True)
    )


def distance_to(mask: Array, spacing: Array) -> Array:
    """Millimetres from each voxel's centre to the nearest voxel of a mask that is not empty."""
    return np.asarray(edt.edt(np.ascontiguousarray(~mask), anisotropy=spacing, parallel=thread_count()))


def within(mask: Array, mm: float, spacing: Array) -> Array:
    # The slack keeps a voxel at exactly `mm` inside, however float32 rounds.
    return distance_to(mask, spacing) <= mm + 1e-3


def dice(first: Array, second: Array) -> float:
    """Overlap from 0 to 1; NaN for two empty masks."""
    total = int(np.count_nonzero(first)) + int(np.count_nonzero(second))
    return 2 * int(np.count_nonzero(first & second)) / total if total else float("nan")
