"""The fast engine against pyradiomics on made-up regions."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import threads
from analysis.radiomics import fast, glcm
from analysis.radiomics.wavelets import Surroundings
from tests.analysis.radiomics.cases import ORIGINAL, assert_engines_agree, mask_at, measure, noise, scattered

PLACES = {
    "one voxel": (3, 4, 5),
    "two voxels apart": ([2, 4], [2, 4], [3, 3]),
    "line": np.s_[3, 4, 1:9],
    "one slice": np.s_[3, 1:7, 2:8],
    "one column plane": np.s_[1:6, 1:7, 4],
    "first corner": np.s_[:3, :4, :3],
    "last corner": np.s_[-3:, -4:, -3:],
    "everything": ...,
}


@pytest.mark.parametrize("spacing", [None, 1])
@pytest.mark.parametrize("shape", [(7, 9, 11), (8, 10, 12)], ids=["odd", "even"])
@pytest.mark.parametrize("place", PLACES)
def test_awkward_places(place, shape, spacing):
    image = noise(shape)
    found = assert_engines_agree(image, mask_at(image, PLACES[place]), spacing=spacing)
    assert found["original_shape_VoxelVolume"] > 0


@pytest.mark.parametrize("spacing", [None, 1])
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("value", [0, 50, -1000])
def test_one_grey_level_on_a_bin_edge(value, dtype, spacing):
    image = noise((6, 7, 8), dtype=dtype, spacing=(3, 1, 1))
    image.array[:] = value
    assert_engines_agree(image, scattered(image, 0.8), spacing=spacing)


def test_hollow_region():
    image = noise((9, 10, 11))
    mask = mask_at(image, np.s_[1:8, 1:9, 1:10])
    mask.array[3:6, 3:7, 3:8] = 0
    assert_engines_agree(image, mask)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    shape=st.tuples(*[st.integers(3, 10)] * 3),
    voxel=st.tuples(*[st.sampled_from([0.5, 0.78, 1, 2.5, 3])] * 3),
    dtype=st.sampled_from([np.int16, np.uint8, np.int32, np.float32, np.float64]),
    spread=st.sampled_from([40, 4]),
    share=st.sampled_from([0.6, 0.95, 0.15, 0.03]),
    bin_width=st.sampled_from([25, 7.3]),
    spacing=st.sampled_from([None, 1, 1.5]),
    oblique=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_random_regions(shape, voxel, dtype, spread, share, bin_width, spacing, oblique, seed):
    image = noise(shape, seed, dtype, voxel, spread, oblique)
    assert_engines_agree(image, scattered(image, share, seed), bin_width=bin_width, spacing=spacing)


def test_one_voxel_has_no_pairs_but_is_a_zone():
    image = noise((5, 5, 5))
    found = measure(image, mask_at(image, (2, 2, 2)), ORIGINAL)
    assert found["original_firstorder_Mean"] == image.array[2, 2, 2]
    assert found["original_glszm_ZonePercentage"] == 1
    assert math.isnan(found["original_glcm_Contrast"])
    assert math.isnan(found["original_glrlm_RunEntropy"])


def test_only_what_is_asked_is_computed(monkeypatch):
    bands, band = [], Surroundings.band
    monkeypatch.setattr(Surroundings, "band", lambda self, *args: bands.append(args[0]) or band(self, *args))
    for unneeded in ("shape_features", "firstorder_features", "count_zones", "count_neighbours"):
        monkeypatch.setattr(fast, unneeded, None)
    monkeypatch.setattr(glcm, "_maximal_correlation", None)
    image = noise((6, 6, 6))
    measure(image, mask_at(image, ...), ["wavelet-HLH_glcm_Id", "original_glrlm_RunEntropy"])
    assert bands == ["HLH"]


def test_values_do_not_depend_on_the_number_of_threads(monkeypatch):
    image = noise((20, 20, 20))
    found = []
    for count in (1, 7):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        found.append(measure(image, scattered(image, 0.8), spacing=1))
    assert found[0] == found[1]
