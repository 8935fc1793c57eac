from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from analysis.phantom.canvas import Label
from analysis.phantom.scan import make_phantom
from analysis.scan_kinds import Phase

phantom = cache(make_phantom)
COARSE = (6.0, 4.0, 4.0)
PATIENTS = [(0, 0.0), (0, 1.0), (1, 0.0), (2, 1.0)]
WHOLE_ORGANS = [Label.LIVER, Label.SPLEEN, Label.STOMACH, Label.DUODENUM, Label.PORTAL_VEIN_AND_SPLENIC_VEIN]


def mask(scan, label):
    return scan.labels.array == label


def volume_ml(scan, label):
    return mask(scan, label).sum() * scan.labels.voxel_ml


def median_hu(scan, label):
    return np.median(scan.image.array[mask(scan, label)])


def centre_mm(scan, label):
    """Left, back, head."""
    return (scan.labels.affine @ [*np.argwhere(mask(scan, label)).mean(axis=0), 1])[:3]


def liver_core(scan):
    return ndimage.minimum_filter(mask(scan, Label.LIVER), 5)


def test_is_an_axial_scan_with_air_around_the_body():
    scan = phantom(0, 0.0)
    assert (scan.image.array.dtype, scan.labels.array.dtype) == (np.int16, np.uint8)
    assert scan.image.array.shape == scan.labels.array.shape == (104, 190, 190)
    assert scan.image.spacing.tolist() == [3, 2, 2]
    assert np.array_equal(scan.image.affine, scan.labels.affine)
    assert scan.image.array[:, [0, -1]].max() < -900
    assert scan.image.array[:, :, [0, -1]].max() < -900


def test_a_seed_is_one_patient():
    assert np.array_equal(make_phantom(0).image.array, phantom(0, 0.0).image.array)
    assert (phantom(0, 0.0).labels.array != phantom(1, 0.0).labels.array).mean() > 0.02


def test_organs_are_on_their_own_sides():
    scan = phantom(0, 0.0)
    left, back, head = np.transpose(
        [centre_mm(scan, label) for label in (Label.LIVER, Label.SPLEEN, Label.HEART, Label.AORTA)]
    )
    assert left[0] < centre_mm(scan, Label.INFERIOR_VENA_CAVA)[0] < left[3] < left[1]
    assert back[2] < back[3] < back[1]
    assert head[2] > head[0] > centre_mm(scan, Label.KIDNEY_RIGHT)[2]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_healthy_patient_has_adult_volumes_and_unenhanced_values(seed):
    scan = phantom(seed, 0.0)
    assert 1200 < volume_ml(scan, Label.LIVER) < 1900
    assert 150 < volume_ml(scan, Label.SPLEEN) < 250
    assert median_hu(scan, Label.LIVER) == pytest.approx(55, abs=8)
    for vessel in (Label.AORTA, Label.INFERIOR_VENA_CAVA, Label.PORTAL_VEIN_AND_SPLENIC_VEIN):
        assert median_hu(scan, vessel) == pytest.approx(42, abs=8)


def test_noise_is_mild_and_correlated():
    scan = phantom(0, 0.0)
    inside = ndimage.minimum_filter(mask(scan, Label.HEART), 5)
    values, neighbours = scan.image.array[inside], np.roll(scan.image.array, 1, axis=2)[inside]
    assert values.std() == pytest.approx(12, abs=1.5)
    assert 0.2 < np.corrcoef(values, neighbours)[0, 1] < 0.5


@pytest.mark.parametrize(("seed", "severity"), PATIENTS)
def test_every_region_of_the_he_recipe_is_present_and_clear_of_the_edge(seed, severity):
    scan = phantom(seed, severity)
    labels = scan.labels.array[::2, ::2, ::2]
    step = 2 * scan.labels.spacing
    near_liver = ndimage.distance_transform_edt(labels != Label.LIVER, sampling=step) <= 30
    for bowel in (Label.SMALL_BOWEL, Label.COLON):
        assert 0.02 < near_liver[labels == bowel].mean() < 0.5
    assert (ndimage.maximum_filter(mask(scan, Label.ESOPHAGUS), 3) & mask(scan, Label.STOMACH)).any()

    kept = np.argwhere(np.isin(labels, WHOLE_ORGANS) | near_liver & np.isin(labels, [18, 20]))
    assert (kept.min(axis=0) * step > 15).all()
    assert ((np.array(labels.shape) - 1 - kept.max(axis=0)) * step > 15).all()
    columns = np.flatnonzero(np.isin(labels, [Label.LIVER, Label.SPLEEN]).any(axis=(0, 1)))
    assert (np.ptp(columns) + 2) * step[2] + 60 < 345


def test_severity_enlarges_the_spleen_and_moves_no_other_outline():
    well, ill = phantom(0, 0.0), phantom(0, 1.0)
    assert 2.5 < volume_ml(ill, Label.SPLEEN) / volume_ml(well, Label.SPLEEN) < 3
    changed = well.labels.array != ill.labels.array
    assert {*well.labels.array[changed], *ill.labels.array[changed]} == {0, Label.SPLEEN}
    elsewhere = np.isin(well.labels.array, [Label.AORTA, Label.HEART, Label.DUODENUM])
    assert np.array_equal(well.image.array[elsewhere], ill.image.array[elsewhere])


def test_severity_darkens_and_coarsens_the_liver():
    well, ill = phantom(0, 0.0), phantom(0, 1.0)
    assert median_hu(well, Label.LIVER) - median_hu(ill, Label.LIVER) == pytest.approx(12, abs=2)
    core = liver_core(well)
    before, after = (ndimage.uniform_filter(scan.image.array, 3, np.float32)[core] for scan in (well, ill))
    assert after.std() > 1.4 * before.std()


def test_enhancement_brightens_blood_most():
    plain, enhanced = phantom(0, 0.0), make_phantom(0, enhancement=200)
    assert np.array_equal(plain.labels.array, enhanced.labels.array)
    aorta, heart, vein, liver = (
        median_hu(enhanced, label) - median_hu(plain, label)
        for label in (Label.AORTA, Label.HEART, Label.PORTAL_VEIN_AND_SPLENIC_VEIN, Label.LIVER)
    )
    assert [aorta, heart] == pytest.approx([200, 200], abs=6)
    assert aorta > vein > liver > 20


def test_spacing_does_not_change_the_anatomy():
    fine, coarse = phantom(0, 0.0), phantom(0, spacing=COARSE)
    assert (fine.labels.array[::2, ::2, ::2] == coarse.labels.array).mean() > 0.999


def test_phases_share_their_anatomy_but_not_their_contrast_or_noise():
    plain = phantom(0, spacing=COARSE)
    arterial, portal, delayed = (phantom(0, spacing=COARSE, phase=phase) for phase in list(Phase)[1:])
    assert all(np.array_equal(scan.labels.array, plain.labels.array) for scan in (arterial, portal, delayed))
    aorta, liver = (
        [median_hu(scan, label) for scan in (plain, arterial, portal, delayed)]
        for label in (Label.AORTA, Label.LIVER)
    )
    assert aorta[1] > aorta[2] > aorta[3] > aorta[0]
    assert liver[2] > liver[3] > liver[1] > liver[0]
    air = [scan.image.array[:, 0].ravel() for scan in (plain, arterial, portal, delayed)]
    assert np.abs(np.corrcoef(air) - np.eye(4)).max() < 0.1


def test_a_shift_moves_the_patient_in_array_order():
    still, moved = phantom(0, spacing=COARSE), make_phantom(0, spacing=COARSE, shift=(6, -8, 4))
    assert (np.roll(still.labels.array, (1, -2, 1), (0, 1, 2)) == moved.labels.array)[1:].mean() > 0.999


def test_inflammation_changes_only_the_pancreas_and_the_fat_around_it():
    well = phantom(0, spacing=COARSE, phase=Phase.PORTAL)
    ill = make_phantom(0, spacing=COARSE, phase=Phase.PORTAL, inflammation=1)
    assert np.array_equal(well.labels.array, ill.labels.array)
    gland, change = mask(well, Label.PANCREAS), ill.image.array - well.image.array
    fat = mask(well, 0) & (ndimage.distance_transform_edt(~gland, sampling=COARSE) < 20)
    assert not change[~gland & ~fat].any()
    assert change[gland].mean() < -15 < 15 < change[fat].mean()
    assert change[gland].std() > 10


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("severity", 1.5),
        ("enhancement", -1),
        ("spacing", (3.0, 0.0, 2.0)),
        ("shift", (0, 41, 0)),
        ("inflammation", 2),
    ],
)
def test_refuses_values_out_of_range(name, value):
    with pytest.raises(ValueError, match=name):
        make_phantom(0, **{name: value})
