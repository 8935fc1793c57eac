"""Zones, the 26-connected pieces of one grey level, found by union-find in one sweep."""

from functools import cache

import numpy as np

from analysis.jit import kernel
from analysis.lanes import WIDTH, equal, load, store
from analysis.radiomics.levels import Levels
from analysis.radiomics.region import DIRECTIONS
from analysis.volume import Array

_WAYS = len(DIRECTIONS)


def count_zones(levels: Levels) -> tuple[Array, Array]:
    """Counts by [level, size], and the sizes. Only those that occur get a column: at most √(2 × voxels)."""
    region, plane = levels.region, levels.grid.shape[1]
    parent, size, level = np.empty((3, region.voxels + 1), np.uint32)
    # A ring over flat indices, long enough to reach the farthest neighbour behind.
    recent = np.empty(1 << (plane + region.inside.shape[2] + 1).bit_length(), np.uint32)
    walk = (levels.grid, region.spans, region.first_span, np.append(region.shifts @ (plane, 1), 0))
    zones = _sweep(*walk, *_link_tables(), recent, parent, size, level)
    counts, sizes = _tally(size[:zones], level[:zones], levels.top)
    return counts[levels.present], sizes


@cache
def _link_tables() -> tuple[Array, Array]:
    """For each set of equal neighbours behind a voxel, as bits: those worth following, and the lowest.

    Neighbours that touch each other were joined when the later was visited, so one of each group will do.
    """
    sets = np.arange(1 << len(DIRECTIONS))
    bits = 1 << np.arange(len(DIRECTIONS))
    members = (sets[:, None] & bits) > 0
    touching = np.abs(DIRECTIONS[:, None] - DIRECTIONS).max(axis=2) <= 1
    reach = (members @ touching) @ bits
    needed, left = np.zeros_like(sets), sets.copy()
    while left.any():
        group = left & -left
        needed |= group
        for _ in DIRECTIONS:
            group = reach[group] & left
        left &= ~group
    return needed.astype(np.uint16), np.where(sets, members.argmax(axis=1), _WAYS).astype(np.uint8)


@kernel
def _sweep(
    grid: Array,
    spans: Array,
    first_span: Array,
    behind: Array,
    needed: Array,
    lowest: Array,
    recent: Array,
    parent: Array,
    size: Array,
    level: Array,
) -> int:
    """Leave each zone's size and level at the front of `size` and `level`, and return how many there are."""
    plane, ring = grid.shape[1], np.uint64(len(recent) - 1)
    # At most four of the neighbours behind a voxel are apart, which bounds the joins of a span.
    links, joins = np.empty(plane, np.uint16), np.empty((4 * WIDTH, 2), np.uint32)
    pieces = np.uint32(0)
    for z in range(len(grid)):
        for span in range(first_span[z], first_span[z + 1]):
            at = z * plane + spans[span, 0]
            here = load(grid, at)
            bits = here * 0
            for way in range(_WAYS):
                bits = bits + equal(here, load(grid, at - behind[way])) * (1 << way)
            store(links, spans[span, 0], bits)
        for span in range(first_span[z], first_span[z + 1]):
            waiting = np.uint64(0)
            # Noise makes every branch here a guess, so a voxel with nothing to follow follows itself.
            for voxel in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
                at, follow = z * plane + np.int64(voxel), needed[links[voxel]]
                recent[np.uint64(at) & ring] = parent[pieces] = pieces
                size[pieces], level[pieces] = 0, grid[z, voxel]
                pieces = np.uint32(pieces + (follow == 0))
                piece = recent[np.uint64(at) & ring] = parent[
                    recent[np.uint64(at - behind[lowest[follow]]) & ring]
                ]
                size[piece] += 1
                follow = np.uint16(follow & (follow - 1))
                while True:
                    other = parent[recent[np.uint64(at - behind[lowest[follow]]) & ring]]
                    joins[waiting, 0], joins[waiting, 1] = piece, other
                    waiting += np.uint64(other != piece)
                    follow = np.uint16(follow & (follow - 1))
                    if not follow:
                        break
            for join in range(waiting):
                piece, other = joins[join, 0], joins[join, 1]
                # Climb from whichever is later until the two meet, hanging it under the earlier.
                while other != piece:
                    later, piece = max(piece, other), min(piece, other)
                    above = parent[later]
                    parent[later] = min(above, piece)
                    other = piece if above == later else above
    return _gather_zones(int(pieces), parent, size, level)


@kernel
def _gather_zones(pieces: int, parent: Array, size: Array, level: Array) -> int:
    # A parent always comes before its child, so one pass backwards carries every size to its root.
    for piece in range(pieces - 1, -1, -1):
        if parent[piece] != piece:
            size[parent[piece]] += size[piece]
    zones = 0
    for piece in range(pieces):
        if parent[piece] == piece:
            size[zones], level[zones] = size[piece], level[piece]
            zones += 1
    return zones


@kernel
def _tally(size: Array, level: Array, top: int) -> tuple[Array, Array]:
    column = np.zeros(size.max() + 1, np.int32)
    for zone in range(len(size)):
        column[size[zone]] = 1
    sizes = np.nonzero(column)[0]
    for index in range(len(sizes)):
        column[sizes[index]] = index
    counts = np.zeros((top + 1, len(sizes)), np.int64)
    for zone in range(len(size)):
        counts[level[zone], column[size[zone]]] += 1
    return counts, sizes
