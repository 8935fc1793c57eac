"""One sweep that counts both co-occurrences and runs, in all 13 directions.

Each voxel adds one count for each direction, in the row of its own level. The column is the level of the
voxel behind it (0 outside the region) or, where that level is its own, `top` plus the steps that their run
has made so far. So the first columns hold unequal pairs, and the rest hold both equal pairs and runs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.radiomics.region import DIRECTIONS
from analysis.volume import Array

_WAYS = len(DIRECTIONS)


@dataclass(frozen=True)
class Pairs:
    """`unequal[level, direction, level behind]`, and `steps[level, direction, n]`: runs longer than n + 1."""

    levels: Levels
    unequal: Array
    steps: Array

    @cached_property
    def per_direction(self) -> Array:
        return np.asarray(self.unequal.sum(axis=(0, 2)) + self.steps.sum(axis=(0, 2)))

    def cooccurrences(self, directions: Array) -> Array:
        """Symmetric counts by [level, level, direction]."""
        counts = self.unequal[:, directions].transpose(0, 2, 1).astype(np.float64, order="C")
        diagonal = np.arange(len(counts))
        counts[diagonal, diagonal] = self.steps[:, directions].sum(axis=2)
        return np.asarray(counts + counts.transpose(1, 0, 2))

    def runs(self) -> Array:
        """Counts by [direction, level, length - 1], less the directions in which the region is flat."""
        kept = self.per_direction > 0
        for direction in np.flatnonzero(~kept):
            kept[direction] = self.levels.region.extends_along(DIRECTIONS[direction])
        steps = self.steps.transpose(1, 0, 2)[kept]
        starts = self.levels.counts[:, None] - steps.sum(axis=2, keepdims=True)
        return -np.diff(steps, axis=2, prepend=starts, append=0)


def count_pairs(levels: Levels) -> Pairs:
    region, top = levels.region, levels.top
    table = np.zeros((top + 1, _WAYS, top + max(region.inside.shape)), np.int32)
    columns = np.zeros((2, _WAYS, levels.grid.shape[1]), np.uint16)
    _sweep(levels.grid, region.spans, region.first_span, region.shifts, top, columns, table)
    steps = table[levels.present, :, top + 1 :]
    longest = np.count_nonzero(steps.any(axis=(0, 1)))
    return Pairs(levels, table.take(levels.present, axis=2)[levels.present], steps[:, :, :longest])


@kernel
def _sweep(
    grid: Array, spans: Array, first_span: Array, shifts: Array, top: int, columns: Array, table: Array
) -> None:
    for z in range(len(grid)):
        if first_span[z] == first_span[z + 1]:
            continue
        # Finding columns for the gaps between spans too keeps the loop long enough for vector instructions.
        start, stop = spans[first_span[z], 0], spans[first_span[z + 1] - 1, 1]
        here, found = grid[z], columns[z % 2]
        for way in range(1, _WAYS):
            back, origin = z - shifts[way, 0], start - shifts[way, 1]
            earlier = columns[back % 2, way, origin:]
            _find_columns(here[start:stop], grid[back, origin:], earlier, top, found[way, start:])
        for span in range(first_span[z], first_span[z + 1]):
            # The first direction is along the row, where each column waits for the one before.
            behind = column = 0
            for voxel in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
                level = here[voxel]
                column = behind + (level == behind) * (max(column, top) + 1 - behind)
                table[level, 0, np.uint64(column)] += 1
                behind = int(level)
                for way in range(1, _WAYS):
                    table[level, way, found[way, voxel]] += 1


@kernel
def _find_columns(here: Array, behind: Array, earlier: Array, top: int, found: Array) -> None:
    floor = np.uint16(top)
    for x in range(len(here)):
        longer = np.uint16(max(earlier[x], floor) + 1)
        found[x] = longer if here[x] == behind[x] else behind[x]
