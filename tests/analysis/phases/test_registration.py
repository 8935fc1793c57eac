from functools import cache

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from analysis.errors import Declined
from analysis.masks import dice
from analysis.phantom.canvas import Label
from analysis.phantom.scan import make_phantom
from analysis.phases.registration import Registration, register
from analysis.scan_kinds import Phase
from analysis.volume import Volume

COARSE = (6.0, 4.0, 4.0)
SHIFT = (-17.0, 5.5, -3.0)
phantom = cache(make_phantom)


def portal():
    return phantom(0, spacing=COARSE, phase=Phase.PORTAL)


def shifted(phase=Phase.ARTERIAL):
    return phantom(0, spacing=(5.0, 3.5, 3.5), phase=phase, shift=SHIFT)


def onto_portal(moving):
    return register(portal().image, moving, portal().labels.array == Label.LIVER)


def moved(image, shift=(0, 0, 0), degrees=0):
    """Turned about the long axis, through the middle of the scan."""
    change, middle = np.eye(4), (image.affine @ [*np.divide(image.array.shape, 2), 1])[:3]
    change[:3, :3] = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    change[:3, 3] = middle - change[:3, :3] @ middle + shift[::-1]
    return Volume(image.array, change @ image.affine)


@pytest.mark.parametrize("phase", [Phase.UNENHANCED, Phase.ARTERIAL])
def test_recovers_a_shift_between_phases_on_different_grids(phase):
    moving = shifted(phase)
    found = onto_portal(moving.image)
    assert np.linalg.norm(np.subtract(found.shift, SHIFT)) < 1
    assert found.shift_mm == pytest.approx(np.linalg.norm(SHIFT), abs=1)
    assert found.degrees < 1

    labels, image = found.labels_on_moving(portal().labels, moving.image), found.image_on_fixed(moving.image)
    assert dice(labels.array == Label.LIVER, moving.labels.array == Label.LIVER) > 0.93
    assert np.array_equal(image.affine, portal().image.affine)
    unmoved = phantom(0, spacing=COARSE, phase=phase).image.array
    assert np.corrcoef(image.array[5:].ravel(), unmoved[5:].ravel())[0, 1] > 0.98


def test_recovers_a_turn_in_other_units_under_uneven_shading():
    image = shifted().image
    shaded = (image.array + 1024) * np.linspace(2.8, 3.2, image.array.shape[1])[:, None]
    assert onto_portal(moved(image.with_array(shaded), degrees=5)).degrees == pytest.approx(5, abs=1)


def test_the_number_of_threads_changes_nothing():
    usual, found = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads(), []
    try:
        for threads in (1, 5):
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
            found.append(onto_portal(shifted().image).move.GetParameters())
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(usual)
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: moved(image, (500, 0, 0)), "covers only 0%"),
        (lambda image: image.crop((slice(0, 38), slice(0, None), slice(0, None))), r"covers only [5-8]\d%"),
        (lambda image: moved(image, (-42, 0, 0)), "the limits are"),
        (lambda image: moved(image, degrees=15), "the limits are"),
        (lambda image: image.with_array(image.array[:, :, ::-1]), "do not match|the limits are"),
        (lambda image: image.with_array(image.array * 0), "too little in common|do not match"),
        (lambda image: phantom(25, spacing=COARSE).image, "do not match"),
    ],
    ids=["elsewhere", "cut", "far", "turned", "mirrored", "blank", "another patient"],
)
def test_declines(spoil, reason):
    with pytest.raises(Declined, match=reason):
        onto_portal(spoil(portal().image))


def test_needs_a_liver_on_the_fixed_grid():
    image = portal().image
    with pytest.raises(Declined, match="too little of the liver"):
        register(image, image, np.zeros(image.array.shape, bool))
    with pytest.raises(ValueError, match="shape"):
        register(image, image, np.ones((2, 2, 2), bool))


def carried(labels, spacing, shift, tilt=0.0):
    fixed = Volume.axial(labels, (2.5, 2, 2))
    moving = Volume.axial(np.zeros(np.ceil(np.divide(80, spacing)).astype(int), np.int16), spacing)
    move = sitk.Euler3DTransform((40, 40, 40), np.radians(tilt), 0, 0, shift[::-1])
    return Registration(fixed, move, 1.0).labels_on_moving(fixed, moving)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.floats(0.6, 7.5), st.floats(1, 3), st.tuples(*3 * [st.floats(-9, 9)]), st.floats(-9, 9))
def test_one_slice_stays_one_slice(slice_mm, pixel_mm, shift, tilt):
    labels = np.zeros((32, 40, 40), np.uint8)
    labels[8:24, 8:32, 8:27], labels[16, 10:30, 10:25], labels[16, 20, 31] = 1, 2, 3
    placed = carried(labels, (slice_mm, pixel_mm, pixel_mm), shift, tilt).array
    (level,) = np.flatnonzero((placed == 2).any(axis=(1, 2)))
    assert abs(level * slice_mm - 40 - shift[0]) < slice_mm / 2 + 0.2
    assert (placed == 2).sum() * pixel_mm**2 == pytest.approx(40 * 30, rel=0.2)
    assert (placed == 3).any(axis=(1, 2)).sum() == 1


def test_a_slice_outside_the_other_phase_is_declined():
    mask = np.zeros((32, 40, 40), bool)
    mask[0, 10:20, 10:20] = True
    assert carried(mask, (2.5, 2, 2), (5, 0, 0)).array.sum() == mask.sum()
    with pytest.raises(Declined, match="outside"):
        carried(mask, (2.5, 2, 2), (-20, 0, 0))
