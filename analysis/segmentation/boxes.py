"""The box that each 1.5 mm network is given. A change here is a new `BOX_RULE`."""

import math

from analysis.masks import widen
from analysis.segmentation.tasks import Part
from analysis.segmentation.tiles import covered_by, tile_count
from analysis.segmentation.weights import Plan
from analysis.volume import Array, Box, Volume

# The context that TotalSegmentator's `roi_subset` keeps around what the 6 mm network found.
CONTEXT_MM = 20.0
# More is added where it costs no further tile.
SPARE_MM = 15.0


def plan_box(found: Box, image: Volume, part: Part, plan: Plan) -> Box:
    sides = []
    for axis, side in enumerate(widen(found, CONTEXT_MM, image)):
        patch, size = plan.patch[plan.axes.index(axis)], image.array.shape[axis]
        scale = image.spacing[axis] / part.spacing
        needed = side.stop - side.start
        tiles = tile_count(round(needed * scale), patch)
        # A single tile is filled with real image, where nnU-Net would pad it.
        wished = max(needed + 2 * SPARE_MM / image.spacing[axis], patch / scale)
        length = min(max(math.floor(min(wished, covered_by(tiles, patch) / scale)), needed), size)
        start = min(max(side.start - (length - needed) // 2, 0), size - length)
        sides.append(slice(start, start + length))
    return tuple(sides)


def grow_where_touched(box: Box, inside: Array, mm: float, image: Volume) -> Box:
    """Move out each face of `box` that the mask `inside` it reaches."""
    return tuple(
        slice(
            wider.start if inside.take(0, axis).any() else side.start,
            wider.stop if inside.take(-1, axis).any() else side.stop,
        )
        for axis, (side, wider) in enumerate(zip(box, widen(box, mm, image), strict=True))
    )
