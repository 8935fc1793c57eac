"""Features of organs in real CT, against pyradiomics."""

from functools import cache

import numpy as np
import pytest
import SimpleITK as sitk

from analysis.volume import Volume
from tests.analysis.radiomics.cases import FILTERED, assert_engines_agree, mask_at
from tests.shared import shared

SPLEEN, RIGHT_KIDNEY, GALLBLADDER, LIVER, PANCREAS = 1, 2, 4, 5, 7


def read_series(name):
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(shared(f"data/{name}/dicom"))))


def labelled(image, labels):
    mask = sitk.Resample(sitk.ReadImage(labels), image, interpolator=sitk.sitkNearestNeighbor)
    return Volume.from_sitk(sitk.Cast(image, sitk.sitkInt16)), Volume.from_sitk(mask)


@cache
def example():
    folder = shared("data/totalsegmentator-examples")
    return labelled(
        sitk.ReadImage(folder / "example_ct.nii.gz"), folder / "example_seg_fast_force_split.nii.gz"
    )


@cache
def arterial():
    return labelled(read_series("ct-arterial-labelled"), shared("data/ct-arterial-labelled/mask.nii.gz"))


def assert_organ_agrees(image, mask, label, spacing):
    found = assert_engines_agree(image, mask, label=label, spacing=spacing)
    assert np.isfinite(list(found.values())).all()


@pytest.mark.parametrize(("label", "spacing"), [(LIVER, None), (PANCREAS, 1)])
def test_example_ct(label, spacing):
    assert_organ_agrees(*example(), label, spacing)


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [None, 1])
@pytest.mark.parametrize("label", [SPLEEN, RIGHT_KIDNEY, GALLBLADDER, LIVER])
def test_more_of_example_ct(label, spacing):
    assert_organ_agrees(*example(), label, spacing)


@pytest.mark.slow
@pytest.mark.parametrize(("label", "spacing"), [(PANCREAS, None), (PANCREAS, 1), (SPLEEN, 1)])
def test_arterial_ct(label, spacing):
    assert_organ_agrees(*arterial(), label, spacing)


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [None, 1])
def test_filtered_images_of_example_ct(spacing):
    found = assert_engines_agree(*example(), FILTERED, label=PANCREAS, spacing=spacing)
    assert np.isfinite(list(found.values())).all()


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [None, 1])
def test_ball_in_the_upper_abdomen_of_noncontrast_ct(spacing):
    image = Volume.from_sitk(sitk.Cast(read_series("ct-noncontrast"), sitk.sitkInt16))
    offsets = np.ogrid[
        tuple(
            slice(-centre, size - centre)
            for centre, size in zip((72, 250, 130), image.array.shape, strict=True)
        )
    ]
    ball = sum((offset * step) ** 2 for offset, step in zip(offsets, image.spacing, strict=True)) < 28**2
    assert_organ_agrees(image, mask_at(image, ball), 1, spacing)
