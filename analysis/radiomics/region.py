"""Where a label's voxels lie, in the form that the kernels walk."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from analysis.volume import Array

# One of each opposite pair of the 26 neighbours. Stepping back along any leads to an earlier voxel.
DIRECTIONS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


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
        # Nine directions leave a single slice at once, and searching them would be most of its cost.
        if direction[np.equal(self.inside.shape, 3)].any():
            return False
        voxels = np.argwhere(self.inside)
        return len(np.unique(np.cross(voxels, direction), axis=0)) < len(voxels)
