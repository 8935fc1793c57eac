"""Zones, the 26-connected pieces of one grey level, found by union-find in one sweep."""

from functools import cache

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.levels import Levels
from analysis.radiomics.region import DIRECTIONS
from analysis.volume import Array


def count_zones(levels: Levels) -> tuple[Array, Array]:
    """Counts by [level, size], and the sizes. Only those that occur get a column: at most √(2 × voxels)."""
    region, plane = levels.region, levels.grid.shape[1]
    parent, size, level = np.empty((3, region.voxels), np.uint32)
    links = np.empty(plane, np.uint16)
    # A ring over flat indices, long enough to reach the farthest neighbour behind.
    recent = np.empty(1 << (plane + region.inside.shape[2] + 1).bit_length(), np.uint32)
    walk = (levels.grid, region.spans, region.first_span, region.shifts)
    zones = _sweep(*walk, *_link_tables(), links, recent, parent, size, level)
    sizes = np.flatnonzero(np.bincount(size[:zones]))
    column = np.empty(sizes[-1] + 1, np.int64)
    column[sizes] = np.arange(len(sizes))
    cells = level[:zones].astype(np.int64) * len(sizes) + column[size[:zones]]
    counts = np.bincount(cells, minlength=(levels.top + 1) * len(sizes)).reshape(-1, len(sizes))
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
    return needed.astype(np.uint16), members.argmax(axis=1).astype(np.uint8)


@kernel
def _sweep(
    grid: Array,
    spans: Array,
    first_span: Array,
    shifts: Array,
    needed: Array,
    lowest: Array,
    links: Array,
    recent: Array,
    parent: Array,
    size: Array,
    level: Array,
) -> int:
    """Leave each zone's size and level at the front of `size` and `level`, and return how many there are."""
    plane, ring = grid.shape[1], len(recent) - 1
    pieces = 0
    for z in range(len(grid)):
        if first_span[z] == first_span[z + 1]:
            continue
        start, stop = spans[first_span[z], 0], spans[first_span[z + 1] - 1, 1]
        for voxel in range(np.uint64(start), np.uint64(stop)):
            links[voxel] = 0
        for way in range(len(shifts)):
            _mark_equal(
                grid[z, start:stop], grid[z - shifts[way, 0], start - shifts[way, 1] :], way, links[start:]
            )
        for span in range(first_span[z], first_span[z + 1]):
            for voxel in range(spans[span, 0], spans[span, 1]):
                follow = needed[links[np.uint64(voxel)]]
                if follow == 0:
                    piece = np.uint32(pieces)
                    parent[piece], size[piece], level[piece] = piece, 0, grid[z, voxel]
                    pieces += 1
                else:
                    way = lowest[follow]
                    piece = parent[recent[((z - shifts[way, 0]) * plane + voxel - shifts[way, 1]) & ring]]
                    follow = np.uint16(follow & (follow - 1))
                    while follow:
                        way = lowest[follow]
                        other = parent[recent[((z - shifts[way, 0]) * plane + voxel - shifts[way, 1]) & ring]]
                        # Climb from whichever is later until the two meet, hanging it under the earlier.
                        while other != piece:
                            later, piece = max(piece, other), min(piece, other)
                            above = parent[later]
                            parent[later] = min(above, piece)
                            other = piece if above == later else above
                        follow = np.uint16(follow & (follow - 1))
                recent[(z * plane + voxel) & ring] = piece
                size[piece] += 1
    return _gather_zones(pieces, parent, size, level)


@kernel
def _mark_equal(here: Array, behind: Array, way: int, links: Array) -> None:
    bit = np.uint16(1 << way)
    for x in range(len(here)):
        links[x] |= bit if here[x] == behind[x] else np.uint16(0)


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
