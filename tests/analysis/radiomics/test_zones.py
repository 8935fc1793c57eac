from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import label

from analysis.radiomics.levels import discretise
from analysis.radiomics.region import Region
from analysis.radiomics.zones import count_zones


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(shape=st.tuples(*[st.integers(1, 30)] * 3), top=st.integers(1, 14), seed=st.integers(0, 1000))
def test_zones_are_the_connected_components(shape, top, seed):
    grey = np.random.default_rng(seed).integers(0, top + 1, shape)
    grey[0, 0, 0] = 1
    levels = discretise(grey[grey > 0].astype(float), np.arange(1.0, top + 2), Region.of(grey > 0))
    counts, sizes = count_zones(levels)
    found = {(levels.present[row], sizes[column]): counts[row, column] for row, column in np.argwhere(counts)}
    _, first, size = np.unique(label(grey, connectivity=3)[grey > 0], return_index=True, return_counts=True)
    assert found == Counter(zip(grey[grey > 0][first], size, strict=True))
