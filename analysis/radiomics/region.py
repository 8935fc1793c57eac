"""Where a label's voxels lie, in the form that the kernels walk."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from analysis.lanes import WIDTH
from analysis.volume import Array

# One of each opposite pair of the 26 neighbours. Stepping back along any leads to an earlier voxel.
DIRECTIONS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


@dataclass(frozen=True)
class Region:
    """A mask in its bounding box with a rim of one empty voxel, so that every voxel has 26 neighbours.

    `spans` holds the start and stop of each stretch of voxels along a row, as flat indices within a slice
    of `inside`, cut to at most `WIDTH` voxels. Those of slice z are `spans[first_span[z] : first_span[z + 1]]`.
    """

    inside: Array
    spans: Array
    first_span: Array
    voxels: int

    @classmethod
    def of(cls, cropped: Array) -> "Region":
        inside = np.zeros(np.add(cropped.shape, 2), np.bool_)
        inside[1:-1, 1:-1, 1:-1] = cropped
        flat, plane = inside.ravel(), inside[0].size
        start, stop = (np.flatnonzero(flat[1:] != flat[:-1]) + 1).reshape(-1, 2).T
        pieces = -((start - stop) // WIDTH)
        first = np.repeat(start - WIDTH * (pieces.cumsum() - pieces), pieces) + WIDTH * np.arange(
            pieces.sum()
        )
        spans = np.column_stack([first, np.minimum(first + WIDTH, np.repeat(stop, pieces))])
        first_span = np.searchsorted(first, np.arange(len(inside) + 1) * plane)
        return cls(inside, spans % plane, first_span, int((stop - start).sum()))

    @cached_property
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
