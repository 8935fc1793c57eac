"""Grey levels: a region's values put into bins of fixed width."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import Declined
from analysis.jit import kernel
from analysis.lanes import WIDTH
from analysis.radiomics.region import Region
from analysis.volume import Array


@dataclass(frozen=True)
class Levels:
    """`grid[slice, flat index]` is a voxel's level, from 1 up, or 0 outside the region.

    `present` lists the levels that occur, and `counts` their voxels. Matrices have rows for these alone.
    """

    region: Region
    grid: Array
    present: Array
    counts: Array

    @property
    def top(self) -> int:
        return int(self.present[-1])


def bin_edges(lowest: np.floating, highest: np.floating, width: float) -> Array:
    """Multiples of `width`, worked out in the precision of the extremes, as pyradiomics' are."""
    edges = np.arange(lowest - lowest % width, highest + 2 * width, width).astype(np.float64)
    if edges.size < 2 or edges[-1] <= highest:
        raise Declined(f"bins of width {width:g} are finer than the precision of pixels near {highest:g}")
    return edges


def discretise(values: Array, edges: Array, region: Region) -> Levels:
    grid = np.zeros((len(region.inside), region.inside[0].size + WIDTH), np.uint16)
    counts = np.zeros(len(edges) + 1, np.int64)
    _assign(values, edges, region.spans, region.first_span, grid, counts)
    present = np.flatnonzero(counts)
    return Levels(region, grid, present, counts[present])


@kernel
def _assign(values: Array, edges: Array, spans: Array, first_span: Array, grid: Array, counts: Array) -> None:
    origin, per_unit, last = edges[0], 1 / (edges[1] - edges[0]), len(edges) - 2
    one = np.uint64(1)
    done = 0
    for z in range(len(grid)):
        for span in range(first_span[z], first_span[z + 1]):
            row, source = grid[z, spans[span, 0] : spans[span, 1]], values[done:]
            for x in range(len(row)):
                value = source[x]
                # The product can land beside the right bin, so the edges have the last word.
                below = np.uint64(min(int((value - origin) * per_unit), last))
                while value < edges[below]:
                    below -= one
                while value >= edges[below + one]:
                    below += one
                row[x] = below + one
                counts[below + one] += 1
            done += len(row)
