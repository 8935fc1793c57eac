"""One sweep that compares each voxel with its 26 neighbours, for the GLDM and the NGTDM."""

from dataclasses import dataclass

import numpy as np

from analysis.jit import kernel
from analysis.lanes import equal, greater, load, store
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
    walk = levels.grid, region.spans, region.first_span, region.inside.shape[2]
    _sweep(*walk, dependence.ravel(), distance.ravel())
    # A block counts its own centre. Distances were kept whole by putting off the division until here.
    difference = (distance[levels.present, 2:] / np.arange(1, _BLOCK)).sum(axis=1)
    return Neighbours(dependence[levels.present, 1:], difference)


@kernel
def _sweep(
    grid: Array, spans: Array, first_span: Array, width: int, dependence: Array, distance: Array
) -> None:
    """28 times the highest level allowed still fits 16 bits."""
    plane = grid.shape[1]
    by_equals, by_members, gaps = (
        np.empty(plane, np.uint16),
        np.empty(plane, np.uint16),
        np.empty(plane, np.uint16),
    )
    for z in range(len(grid)):
        done = 0
        for span in range(first_span[z], first_span[z + 1]):
            at = z * plane + spans[span, 0]
            here = load(grid, at)
            equals = outside = total = here * 0
            for row in range(9):
                for step in range(-1, 2):
                    beside = load(grid, at + (row // 3 - 1) * plane + (row % 3 - 1) * width + step)
                    equals, outside, total = (
                        equals + equal(beside, here),
                        outside + equal(beside, 0),
                        total + beside,
                    )
            members = outside * -1 + _BLOCK
            store(by_equals, done, here * (_BLOCK + 1) + equals)
            store(by_members, done, here * (_BLOCK + 1) + members)
            store(gaps, done, greater(here * members, total) * 2 - here * members - total)
            done += spans[span, 1] - spans[span, 0]
        for voxel in range(done):
            dependence[by_equals[voxel]] += 1
            distance[by_members[voxel]] += gaps[voxel]
