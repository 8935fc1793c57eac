from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.segmentation.blending import best_classes
from analysis.segmentation.tiles import tile_starts, tile_weights

PATCH = (5, 8, 6)


def logits_of(tile):
    """They depend on the whole tile, so that overlapping tiles disagree."""
    return np.random.default_rng(int(tile.sum())).normal(size=(*PATCH, 4)).astype(np.float32)


@given(st.tuples(*(st.integers(side, 4 * side) for side in PATCH)))
def test_it_equals_one_weighted_sum_over_the_whole_image(shape):
    image, scores = np.arange(np.prod(shape)).reshape(shape), np.zeros((*shape, 4))
    for corner in product(*map(tile_starts, shape, PATCH)):
        box = tuple(slice(at, at + side) for at, side in zip(corner, PATCH, strict=True))
        scores[box] += logits_of(image[box]) * tile_weights(PATCH)[..., None]
    np.testing.assert_array_equal(best_classes(image, PATCH, logits_of), scores.argmax(axis=-1))
