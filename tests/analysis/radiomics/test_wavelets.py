import numpy as np
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.masks import bounding_box
from analysis.radiomics.region import Region
from analysis.radiomics.wavelets import Surroundings


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(st.integers(1, 14), st.integers(1, 14), st.integers(1, 80)),
    dtype=st.sampled_from([np.int16, np.float32, np.float64]),
    share=st.sampled_from([1, 0.3, 0.005]),
    seed=st.integers(0, 1000),
)
def test_bands_have_the_bits_of_the_whole_images(shape, dtype, share, seed):
    rng = np.random.default_rng(seed)
    image, inside = rng.normal(0, 500, shape).astype(dtype), rng.random(shape) < share
    inside[tuple(rng.integers(shape))] = True
    box = bounding_box(inside)
    surroundings = Surroundings.of(image, box, Region.of(inside[box]))
    even = np.pad(image, [(0, size % 2) for size in shape], "wrap")
    for key, whole in pywt.swtn(even, "coif1", level=1, axes=(2, 1, 0))[0].items():
        found = surroundings.band(key.replace("a", "L").replace("d", "H"))
        np.testing.assert_array_equal(found, whole[np.nonzero(inside)], strict=True)
