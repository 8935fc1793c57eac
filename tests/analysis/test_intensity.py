import numpy as np
import pytest

from analysis.errors import Declined
from analysis.intensity import normalised
from analysis.organs import Organ
from analysis.scan_kinds import Phase
from analysis.volume import Volume
from tests.support.mr import mr_phantom


@pytest.fixture
def study():
    phantoms = [mr_phantom(phase) for phase in (Phase.UNENHANCED, Phase.PORTAL)]
    return [p.image for p in phantoms], [p.labels.array == Organ.LIVER for p in phantoms]


def test_enhancement_survives_and_the_liver_has_enough_grey_levels(study):
    images, liver = study
    before, after = (
        [image.array[mask] for image, mask in zip(phases, liver, strict=True)]
        for phases in (images, normalised(images, liver))
    )
    assert np.median(after[0]) == pytest.approx(1000)
    assert np.median(after[1]) == pytest.approx(1000 * np.median(before[1]) / np.median(before[0]))
    assert all(16 <= len(np.unique(values // 25)) <= 128 for values in after)


def test_the_gain_cancels_and_each_phase_keeps_its_own_grid(study):
    images, liver = study
    box = np.s_[10:50, 20:110, 0:100]
    louder = [image.with_array(image.array * 7.3) for image in (images[0], images[1].crop(box))]
    ours = normalised(louder, [liver[0].astype(np.uint8), liver[1][box]])[1]
    expected = normalised(images, liver)[1].crop(box)
    assert ours.array.dtype == np.float32
    np.testing.assert_allclose(ours.array, expected.array, rtol=1e-6)
    np.testing.assert_array_equal(ours.affine, expected.affine)


@pytest.mark.parametrize(("signal", "found"), [(0, True), (np.nan, True), (100, False)])
def test_a_liver_without_signal_is_declined(signal, found):
    with pytest.raises(Declined, match="no signal in the liver"):
        normalised([Volume.axial(np.full((2, 2, 2), signal), (1, 1, 1))], [np.full((2, 2, 2), found)])


@pytest.mark.parametrize("gain", [0.4, 5])
def test_a_phase_with_a_gain_of_its_own_is_declined(study, gain):
    (plain, portal), liver = study
    with pytest.raises(Declined, match="gain seems to have changed"):
        normalised([plain, portal.with_array(portal.array * gain)], liver)


def test_a_mask_on_another_grid_is_a_mistake(study):
    images, liver = study
    with pytest.raises(ValueError, match="shape"):
        normalised(images, [liver[0], liver[1][1:]])
