import numpy as np
import pytest

from analysis.errors import Declined
from analysis.radiomics.checks import MAX_BINS
from analysis.radiomics.settings import Engine
from analysis.volume import Volume
from tests.analysis.radiomics.cases import ORIGINAL, assert_same, mask_at, measure, noise, pyradiomics

CENTRE = np.s_[6:9, 6:9, 6:9]


@pytest.fixture(params=Engine)
def engine(request):
    if request.param is Engine.PYRADIOMICS:
        pyradiomics()
    return request.param


@pytest.mark.parametrize(
    ("shape", "spacing", "message"),
    [
        ((4, 4, 5), (1, 1, 1), r"\(4, 4, 5\).*\(4, 4, 4\)"),
        ((4, 4, 4), (2, 1, 1), r"spacing \[2.0, 1.0, 1.0\].*\[1.0, 1.0, 1.0\]"),
        ((4, 4, 4), (1, -1, 1), r"axes .*-1.0"),
    ],
)
def test_mask_on_another_grid(shape, spacing, message):
    with pytest.raises(Declined, match=message):
        measure(noise((4, 4, 4), spacing=(1, 1, 1)), Volume.axial(np.ones(shape, np.uint8), spacing))


def test_origin_may_differ_by_round_off_alone():
    image = Volume.axial(np.full((4, 4, 4), 7, np.int16), (1, 1, 1))
    mask = Volume.axial(np.ones((4, 4, 4), np.uint8), (1, 1, 1))
    mask.affine[0, 3] = 1e-5
    assert measure(image, mask)["original_firstorder_Mean"] == 7
    mask.affine[0, 3] = 0.5
    with pytest.raises(Declined, match=r"origin \[0.5, 0.0, 0.0\]"):
        measure(image, mask)


def test_unsupported_pixel_type():
    image = noise((4, 4, 4), dtype=np.complex64)
    with pytest.raises(Declined, match="complex64"):
        measure(image, mask_at(image, ...))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_non_finite_pixel_inside(engine, bad):
    image = noise((15, 15, 15), dtype=np.float32)
    image.array[7, 7, 7] = bad
    with pytest.raises(Declined, match="non-finite pixels reach label 1 in the original"):
        measure(image, mask_at(image, CENTRE), ORIGINAL, engine)


def test_non_finite_pixel_outside_matters_only_where_it_reaches(engine):
    image = noise((15, 15, 15), dtype=np.float64)
    mask = mask_at(image, CENTRE)
    clean = measure(image, mask)
    image.array[7, 7, 12] = np.nan
    assert_same(measure(image, mask, engine=engine), clean)
    with pytest.raises(Declined, match="resampling would spread"):
        measure(image, mask, ORIGINAL, engine, spacing=1)
    image.array[7, 7, 11] = np.nan
    assert_same(measure(image, mask, ORIGINAL, engine), {name: clean[name] for name in ORIGINAL})
    with pytest.raises(Declined, match="non-finite pixels reach label 1 in the wavelet"):
        measure(image, mask, engine=engine)


def test_bins_up_to_the_limit_and_no_further(engine):
    image = Volume.axial(np.full((3, 3, 3), MAX_BINS - 1, np.int16), (1, 1, 1))
    image.array[0, 0, 0] = 0
    mask, name = mask_at(image, ...), "original_gldm_HighGrayLevelEmphasis"
    assert measure(image, mask, [name], engine, bin_width=1)[name] == pytest.approx(
        (26 * MAX_BINS**2 + 1) / 27
    )
    image.array[0, 0, 0] = -1
    with pytest.raises(Declined, match=f"more than {MAX_BINS} bins of width 1"):
        measure(image, mask, [name], engine, bin_width=1)


def test_bins_finer_than_the_pixels_precision():
    image = Volume.axial(np.full((3, 3, 3), 1e30), (1, 1, 1))
    with pytest.raises(Declined, match="precision"):
        measure(image, mask_at(image, ...), ORIGINAL)


def test_spacing_that_would_exhaust_memory(engine):
    image = noise((15, 15, 15))
    with pytest.raises(Declined, match="wider spacing"):
        measure(image, mask_at(image, CENTRE), engine=engine, spacing=0.001)


def test_two_slices_cannot_be_resampled(engine):
    image = noise((2, 9, 9))
    with pytest.raises(Declined, match=r"\(2, 9, 9\) cannot be resampled"):
        measure(image, mask_at(image, ...), engine=engine, spacing=1)
