"""nnU-Net's blend of overlapping tiles, with scores held only where a tile is still to come."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise, product

import numpy as np

from analysis.jit import kernel
from analysis.segmentation.tiles import tile_starts, tile_weights
from analysis.threads import in_parallel, slabs, thread_count
from analysis.volume import Array, Box


def best_classes(image: Array, patch: tuple[int, ...], logits_of: Callable[[Array], Array]) -> Array:
    """`logits_of` gives a tile's scores, with the classes on the last axis.

    The tiles' faces cut the image into cells. Each is settled as soon as its last tile is in.
    """
    starts = [tile_starts(size, side) for size, side in zip(image.shape, patch, strict=True)]
    weights, classes = tile_weights(patch), np.empty(image.shape, np.uint8)
    pending: dict[tuple[int, ...], tuple[Array, int]] = {}
    # With the longest axis changing last, the face between done and to do is the smallest.
    longest = int(np.argmax(image.shape))
    for corner in sorted(product(*starts), key=lambda corner: corner[longest]):
        logits = logits_of(image[tuple(slice(at, at + side) for at, side in zip(corner, patch, strict=True))])
        for cell, tiles in _cells(corner, starts, patch):
            origin, out = tuple(side.start for side in cell), classes[cell]
            within = np.subtract(origin, corner)
            if tiles == 1:
                _on_all_cores(_settle, out, within, logits)
                continue
            scores, lacking = pending.pop(origin, None) or (
                np.zeros((*out.shape, logits.shape[3]), "f"),
                tiles,
            )
            _on_all_cores(_add, scores, within, logits, weights)
            if lacking == 1:
                _on_all_cores(_settle, out, 0 * within, scores)
            else:
                pending[origin] = scores, lacking - 1
    return classes


def _cells(
    corner: tuple[int, ...], starts: list[list[int]], patch: tuple[int, ...]
) -> Iterator[tuple[Box, int]]:
    """The cells of the tile at `corner`, each with the number of tiles that cover it."""
    axes = []
    for own, along, side in zip(corner, starts, patch, strict=True):
        faces = sorted(
            {face for start in along for face in (start, start + side) if own <= face <= own + side}
        )
        axes.append(
            [(slice(a, b), sum(start <= a < start + side for start in along)) for a, b in pairwise(faces)]
        )
    for sides in product(*axes):
        yield tuple(side for side, _ in sides), math.prod(count for _, count in sides)


def _on_all_cores(fill: Callable[..., None], cell: Array, at: Array, *sources: Array) -> None:
    """`at` is where the cell begins in `sources`."""
    parts = slabs(len(cell), thread_count())
    in_parallel(lambda slab: fill(cell[slab], np.add(at, (slab.start, 0, 0)), *sources), parts)


@kernel
def _add(scores: Array, at: Array, logits: Array, weights: Array) -> None:
    depth, height, width, classes = scores.shape
    spread = np.empty(width * classes, np.float32)
    for z in range(depth):
        for y in range(height):
            score, logit = scores[z, y].ravel(), logits[at[0] + z, at[1] + y].ravel()[at[2] * classes :]
            for x in range(width):
                spread[x * classes : (x + 1) * classes] = weights[at[0] + z, at[1] + y, at[2] + x]
            for index in range(len(score)):
                score[index] += logit[index] * spread[index]


@kernel
def _settle(out: Array, at: Array, scores: Array) -> None:
    for z in range(out.shape[0]):
        for y in range(out.shape[1]):
            for x in range(out.shape[2]):
                score = scores[at[0] + z, at[1] + y, at[2] + x]
                winner, best = 0, score[0]
                for c in range(1, len(score)):
                    if score[c] > best:
                        winner, best = c, score[c]
                out[z, y, x] = winner
