"""One sweep that counts both co-occurrences and runs, in all 13 directions.

Each voxel adds one count for each direction, in the row of its own level. The column is the level of the
voxel behind it (0 outside the region) or, where that level is its own, `top` plus the steps that their run
has made so far. So the first columns hold unequal pairs, and the rest hold both equal pairs and runs.
"""

from dataclasses import dataclass

import numpy as np

from analysis.jit import kernel
from analysis.lanes import equal, greater, load, store
from analysis.radiomics.levels import Levels
from analysis.radiomics.region import DIRECTIONS
from analysis.volume import Array

_WAYS = len(DIRECTIONS)


@dataclass(frozen=True)
class Pairs:
    """`together[direction, level, level]` is symmetric; `all_runs[direction, level, n]` are n + 1 long."""

    levels: Levels
    together: Array
    all_runs: Array
    per_direction: Array

    def runs(self) -> Array:
        """Less the directions in which the region is flat."""
        if self.per_direction.all():
            return self.all_runs
        extends = self.levels.region.extends_along
        return self.all_runs[
            [n > 0 or extends(way) for n, way in zip(self.per_direction, DIRECTIONS, strict=True)]
        ]


def count_pairs(levels: Levels) -> Pairs:
    region, top = levels.region, levels.top
    table = np.zeros((top + 1, top + max(region.inside.shape), _WAYS), np.int32)
    longest = _sweep(levels.grid, region.spans, region.first_span, region.shifts, top, table) - top + 1
    return Pairs(levels, *_unpack(table, levels.present, levels.counts, longest))


@kernel
def _unpack(table: Array, present: Array, voxels: Array, longest: int) -> tuple[Array, Array, Array]:
    top, count = present[-1], len(present)
    together, runs = np.empty((_WAYS, count, count), np.int32), np.empty((_WAYS, count, longest), np.int64)
    per_direction = np.zeros(_WAYS, np.int64)
    for i, level in enumerate(present):
        for way in range(_WAYS):
            for j, other in enumerate(present):
                together[way, i, j] = table[level, other, way] + table[other, level, way]
                per_direction[way] += table[level, other, way]
            # Runs of some length are those that got so far, less those that went on.
            steps = further = 0
            for length in range(longest - 1, 0, -1):
                runs[way, i, length] = table[level, top + length, way] - further
                further = table[level, top + length, way]
                steps += further
            runs[way, i, 0], together[way, i, i] = voxels[i] - steps - further, 2 * steps
            per_direction[way] += steps
    return together, runs, per_direction


@kernel
def _sweep(grid: Array, spans: Array, first_span: Array, shifts: Array, top: int, table: Array) -> int:
    """Returns the last column that it used, or `top` if that is more."""
    plane = grid.shape[1]
    # The columns of this slice and the last where their voxels lie, and this slice's without the gaps.
    columns, packed = np.empty((2, _WAYS, plane), np.uint16), np.empty((_WAYS + 1, plane), np.uint16)
    last = np.uint16(top)
    for z in range(len(grid)):
        done = 0
        for span in range(first_span[z], first_span[z + 1]):
            start = spans[span, 0]
            here = load(grid, z * plane + start)
            store(packed, _WAYS * plane + done, here)
            store(packed, done, load(grid, z * plane + start - 1))
            for way in range(1, _WAYS):
                back, origin = z - shifts[way, 0], start - shifts[way, 1]
                behind = load(grid, back * plane + origin)
                longer = greater(load(columns, ((back & 1) * _WAYS + way) * plane + origin), top) + 1
                found = behind + equal(here, behind) * (longer - behind)
                store(columns, ((z & 1) * _WAYS + way) * plane + start, found)
                store(packed, way * plane + done, found)
            done += spans[span, 1] - spans[span, 0]
        # The first direction is along the row, where each column waits for the one before.
        column = 0
        for voxel in range(done):
            level, before = packed[_WAYS, voxel], packed[0, voxel]
            packed[0, voxel] = column = before + (level == before) * (max(column, top) + 1 - before)
            for way in range(_WAYS):
                table[level, packed[way, voxel], way] += 1
        for way in range(_WAYS):
            for voxel in range(done):
                last = max(last, packed[way, voxel])
    return int(last)
