"""The grid that pyradiomics resamples one region to."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array, Box, Volume

# pyradiomics' padDistance: the voxels kept around a region, and so where its wavelets wrap.
MARGIN = 5
MAX_VOXELS = 500_000_000


@dataclass(frozen=True)
class Grid:
    """All in array order. `start` and `step` are in the source image's voxels, `spacing` in millimetres."""

    shape: tuple[int, ...]
    spacing: Array
    start: Array
    step: Array

    def positions(self, axis: int) -> Array:
        return np.asarray(self.start[axis] + self.step[axis] * np.arange(self.shape[axis]))


def grid_for(image: Volume, box: Box, millimetres: float) -> Grid | None:
    """The part around `box` of a grid that shares the image's first corner; None if the spacing is right."""
    old = image.spacing
    first, stop = np.array([(side.start, side.stop) for side in box]).T
    # An axis along which the region is one voxel thick keeps its spacing.
    new = np.where(stop - first == 1, old, millimetres)
    if np.allclose(old, new):
        return None
    ratio = old / new
    low = np.maximum(np.floor((first - 0.5) * ratio - MARGIN), 0)
    high = np.minimum(np.ceil((stop - 0.5) * ratio + MARGIN), np.ceil(image.array.shape * ratio) - 1)
    size = high - low + 1
    if size.prod() > MAX_VOXELS:
        raise Declined(
            f"a region would take {size.prod():.3g} voxels at {millimetres:g} mm, and the limit is "
            f"{MAX_VOXELS:.3g}; choose a wider spacing"
        )
    return Grid(tuple(int(n) for n in size), new, 0.5 * (new - old) / old + low / ratio, new / old)
