from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.masks import bounding_box
from analysis.radiomics.grid import grid_for
from analysis.radiomics.resample import Resampler
from tests.analysis.radiomics.cases import noise, pyradiomics, scattered


def assert_same_bits(image, mask, spacing):
    expected = pyradiomics(".imageoperations").resampleImage(
        image.to_sitk(), mask.to_sitk(), resampledPixelSpacing=[spacing] * 3
    )
    box = bounding_box(mask.array)
    grid = grid_for(image, box, spacing)
    with ThreadPoolExecutor(2) as pool:
        found = Resampler(image, [grid], pool).resample(grid, mask.array[box] == 1, box)
    np.testing.assert_array_equal(found[0], sitk.GetArrayFromImage(expected[0]), strict=True)
    np.testing.assert_array_equal(found[1], sitk.GetArrayFromImage(expected[1]))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(*[st.integers(3, 24)] * 3),
    voxel=st.tuples(*[st.sampled_from([3, 2.5, 1, 0.703125, 0.5])] * 2, st.sampled_from([3, 0.8])),
    dtype=st.sampled_from([np.int16, np.uint8, np.uint16, np.int32, np.int64, np.float32, np.float64]),
    spread=st.sampled_from([40, 0, 300]),
    spacing=st.sampled_from([1, 2]),
    oblique=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_pixels_and_mask_are_itks(shape, voxel, dtype, spread, spacing, oblique, seed):
    image = noise(shape, seed, dtype, voxel, spread, oblique)
    mask = scattered(image, 0.5, seed)
    mask.array[: shape[0] // 2, :, : shape[2] // 3] = mask.array[:, shape[1] * 2 // 3 :] = 0
    mask.array[-1, 0, -1] = 1
    assert_same_bits(image, mask, spacing)


@pytest.mark.parametrize("shape", [(1, 9, 9), (9, 1, 9), (9, 9, 1), (17, 18, 19)])
def test_axes_of_one_voxel_and_around_the_prefilters_horizon(shape):
    image = noise(shape, dtype=np.float64)
    assert_same_bits(image, scattered(image, 0.5), 1)


def test_small_region_deep_in_a_large_image():
    image = noise((40, 60, 70), spacing=(3, 3, 3))
    mask = image.with_array(np.zeros(image.array.shape, np.uint8))
    mask.array[20:23, 30:34, 41:45] = 1
    assert_same_bits(image, mask, 1)
