"""One sweep that compares each voxel with its 26 neighbours, for the GLDM and the NGTDM."""

from dataclasses import dataclass

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.volume import Array

_BLOCK = 27


@dataclass(frozen=True)
class Neighbours:
    """`dependence[level, n]` counts voxels with n equal neighbours.

    `difference[level]` sums the distances between a voxel's level and the mean of its neighbours'.
    """

    dependence: Array
    difference: Array


def count_neighbours(levels: Levels) -> Neighbours:
    region = levels.region
    dependence, distance = np.zeros((2, levels.top + 1, _BLOCK + 1), np.int64)
    sums = np.empty((3, levels.grid.shape[1]), np.uint16)
    _sweep(levels.grid, region.spans, region.first_span, region.inside.shape[2], sums, dependence, distance)
    # A block counts its own centre. Distances were kept whole by putting off the division until here.
    difference = (distance[levels.present, 2:] / np.arange(1, _BLOCK)).sum(axis=1)
    return Neighbours(dependence[levels.present, 1:], difference)


@kernel
def _sweep(
    grid: Array, spans: Array, first_span: Array, width: int, sums: Array, dependence: Array, distance: Array
) -> None:
    equal, members, total = sums[0], sums[1], sums[2]
    for z in range(len(grid)):
        if first_span[z] == first_span[z + 1]:
            continue
        start, stop = spans[first_span[z], 0], spans[first_span[z + 1] - 1, 1]
        here = grid[z]
        for voxel in range(np.uint64(start), np.uint64(stop)):
            equal[voxel] = members[voxel] = total[voxel] = 0
        for row in range(9):
            beside = grid[z + row // 3 - 1, start + (row % 3 - 1) * width - 1 :]
            _add_row(here[start:stop], beside, equal[start:], members[start:], total[start:])
        for span in range(first_span[z], first_span[z + 1]):
            for voxel in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
                level, count = here[voxel], members[voxel]
                dependence[level, equal[voxel]] += 1
                distance[level, count] += abs(np.int64(level) * np.int64(count) - np.int64(total[voxel]))


@kernel
def _add_row(here: Array, beside: Array, equal: Array, members: Array, total: Array) -> None:
    """Add three neighbours in a row. 27 times the highest level allowed still fits 16 bits."""
    for x in range(len(here)):
        level, left, middle, right = here[x], beside[x], beside[x + 1], beside[x + 2]
        equal[x] += np.uint16(left == level) + np.uint16(middle == level) + np.uint16(right == level)
        members[x] += np.uint16(left != 0) + np.uint16(middle != 0) + np.uint16(right != 0)
        total[x] += left + middle + right
