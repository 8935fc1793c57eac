"""The filtered images, and single slices, against pyradiomics."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import Declined
from analysis.masks import bounding_box
from analysis.radiomics import site
from analysis.radiomics.names import GRADIENT, LOGS, POINTWISE, names_for
from analysis.radiomics.region import Region
from analysis.radiomics.settings import Engine
from tests.analysis.radiomics.cases import (
    ALL,
    FILTERED,
    assert_engines_agree,
    assert_same,
    mask_at,
    measure,
    noise,
    pyradiomics,
    run_extractor,
    scattered,
)

KINDS = ("Wavelet", "LoG", "Logarithm", "Exponential", "Square", "SquareRoot", "Gradient")
NEW_IMAGES = (*LOGS, *POINTWISE, GRADIENT)


def signed(shape, seed=0, dtype=np.int16, **options):
    """Like CT if whole, and like normalised MR if not."""
    image = noise(shape, seed, np.float64, **options)
    return image.with_array(
        ((image.array - 130) * (1.37 if np.dtype(dtype).kind == "f" else 1)).astype(dtype)
    )


images = st.builds(
    signed,
    shape=st.tuples(*[st.integers(3, 14)] * 3),
    seed=st.integers(0, 1000),
    dtype=st.sampled_from([np.float32, np.int16, np.int32, np.float64]),
    spacing=st.tuples(*[st.sampled_from([2.5, 0.78, 0.5, 1, 3])] * 3),
    spread=st.sampled_from([40, 4, 0]),
    oblique=st.booleans(),
)


@pytest.mark.parametrize(
    ("where", "spacing", "dtype"),
    [(np.s_[7:11, 7:12, 7:13], None, np.int16), (np.s_[:4, 7:12, 15:], 1, np.float32)],
    ids=["centre", "edge"],
)
def test_both_engines_give_the_extractors_names_and_values(where, spacing, dtype):
    image = signed((19, 20, 21), dtype=dtype)
    image.array[-1, -1, 0] = -3000
    mask = mask_at(image, where)
    expected = run_extractor(image, mask, spacing=spacing, kinds=KINDS)
    for engine in Engine:
        assert_same(measure(image, mask, ALL + FILTERED, engine, spacing=spacing), expected)


@pytest.mark.parametrize(("spacing", "area"), [(None, 10 * 0.8 * 10 * 0.7), (1, 8 * 7)])
def test_a_single_slice_stays_one_and_is_measured_in_2d(spacing, area):
    image = signed((15, 24, 24), spacing=(5, 0.8, 0.7))
    mask = mask_at(image, np.s_[7, 5:15, 10:20])
    found = measure(image, mask, ALL + FILTERED, spacing=spacing)
    assert_same(found, run_extractor(image, mask, spacing=spacing, kinds=KINDS))
    # Without the wavelets, which this setting would filter in 2D.
    flat = run_extractor(image, mask, spacing=spacing, kinds=KINDS[1:], force2D=True)
    assert_same({name: found[name] for name in flat}, flat)
    assert found["original_shape_VoxelVolume"] == pytest.approx(5 * area)
    assert found["original_shape_LeastAxisLength"] == pytest.approx(0, abs=1e-6)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(image=images, share=st.sampled_from([0.01, 0.1, 1]))
def test_values_have_the_librarys_bits(image, share):
    operations = pyradiomics(".imageoperations")
    inside = scattered(image, share).array == 1
    inside[1, 1, 2] = True
    box = bounding_box(inside)
    place = site.Site(None, image.array, image.spacing, box, Region.of(inside[box]))
    expected = {
        name: image.from_sitk(filtered).array[inside]
        for kind in KINDS[1:]
        for filtered, name, _ in getattr(operations, f"get{kind}Image")(
            image.to_sitk(), None, sigma=[1.0, 2.0, 3.0, 4.0, 5.0]
        )
    }
    assert [name for name in NEW_IMAGES if place.has(name)] == list(expected)
    for name, values in expected.items():
        np.testing.assert_array_equal(place.values(name), values, name, strict=True)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    image=images,
    chosen=st.lists(st.sampled_from(NEW_IMAGES), min_size=2, max_size=3, unique=True),
    one_slice=st.booleans(),
    bin_width=st.sampled_from([25, 7.3]),
    spacing=st.sampled_from([None, 1, 1.5]),
)
def test_random_regions(image, chosen, one_slice, bin_width, spacing):
    mask = scattered(image, 0.7)
    if one_slice:
        mask.array[0] = mask.array[2:] = 0
    assert_engines_agree(image, mask, names_for(tuple(chosen)), bin_width=bin_width, spacing=spacing)


def test_a_sigma_too_wide_for_the_image_is_missing():
    image = noise((5, 9, 9), spacing=(1, 1, 1))
    found = assert_engines_agree(image, mask_at(image, ...), [f"{name}_firstorder_Mean" for name in LOGS])
    assert [math.isnan(value) for value in found.values()] == [False] * 4 + [True]


def test_the_most_negative_integer_sets_the_scale():
    image = noise((5, 5, 5))
    image.array[0, 0, 0] = -32768
    assert_engines_agree(image, mask_at(image, np.s_[2:, 2:, 2:]), names_for(("square",)))


@pytest.mark.parametrize("engine", Engine)
@pytest.mark.parametrize(
    ("name", "rest", "corner"), [("logarithm", 0, 0), ("square", 9, np.nan), (LOGS[0], 9, np.inf)]
)
def test_an_image_that_a_filter_makes_non_finite_is_declined(engine, name, rest, corner):
    pyradiomics()
    image = noise((12, 12, 12), dtype=np.float32)
    image.array[:], image.array[0, 0, 0] = rest, corner
    with pytest.raises(Declined, match=f"non-finite pixels reach label 1 in the {name}"):
        measure(image, mask_at(image, np.s_[8:10, 8:10, 8:10]), names_for((name,)), engine)


def test_only_the_filters_asked_for_are_run(monkeypatch):
    for unneeded in ("laplacian_of_gaussian", "peak_of", "Surroundings"):
        monkeypatch.setattr(site, unneeded, None)
    image = noise((6, 6, 6))
    assert measure(image, mask_at(image, ...), ["gradient_firstorder_Mean"])["gradient_firstorder_Mean"] > 0
