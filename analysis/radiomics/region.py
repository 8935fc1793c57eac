"""Where a label's voxels lie, in the form that the kernels walk."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from analysis.volume import Array, Box

# One of each opposite pair of the 26 neighbours. Stepping back along any leads to an earlier voxel.
DIRECTIONS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


def bounding_box(mask: Array, label: int = True) -> Box | None:
    """The smallest box around a label's voxels, or None if there are none."""
    # A slice at a time, since a temporary the size of a scan costs as much as measuring a small organ.
    slices = np.flatnonzero([label in plane for plane in mask])
    if not slices.size:
        return None
    shadow = np.asarray((mask[slices[0] : slices[-1] + 1] == label).any(axis=0))
    rows, columns = np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return tuple(slice(int(hits[0]), int(hits[-1]) + 1) for hits in (slices, rows, columns))


def grow(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, size))
        for side, size in zip(box, shape, strict=True)
    )


@dataclass(frozen=True)
class Region:
    """A mask in its bounding box with a rim of one empty voxel, so that every voxel has 26 neighbours.

    `spans` holds the start and stop of each stretch of voxels along a row, as flat indices within a slice
    of `inside`. Those of slice z are `spans[first_span[z] : first_span[z + 1]]`.
    """

    inside: Array
    spans: Array
    first_span: Array
    voxels: int

    @classmethod
    def of(cls, cropped: Array) -> "Region":
        inside = np.ascontiguousarray(np.pad(cropped, 1))
        flat, plane = inside.ravel(), inside[0].size
        spans = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2)
        first_span = np.searchsorted(spans[:, 0], np.arange(len(inside) + 1) * plane)
        return cls(inside, spans % plane, first_span, int((spans[:, 1] - spans[:, 0]).sum()))

    @property
    def shifts(self) -> Array:
        """For each direction, the step in slices and the step in flat index within a slice."""
        return np.column_stack([DIRECTIONS[:, 0], DIRECTIONS[:, 1] * self.inside.shape[2] + DIRECTIONS[:, 2]])

    def extends_along(self, direction: Array) -> bool:
        """Whether any line in this direction meets two voxels, adjacent or not."""
        voxels = np.argwhere(self.inside)
        return len(np.unique(np.cross(voxels, direction), axis=0)) < len(voxels)
