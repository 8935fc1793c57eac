import numpy as np
import pytest

from analysis.regions.derive import derive_regions
from analysis.regions.measure import measure_regions
from analysis.regions.names import Region
from analysis.volume import Volume
from tests.support.scans import phantom


def measured(change=lambda array: array):
    image, regions = phantom().image, derive_regions(phantom().labels).regions
    found = measure_regions(image.with_array(change(image.array)), image.with_array(change(regions.array)))
    return {one.region: one for one in found}


def test_volume_and_attenuation_and_an_empty_region_is_missing():
    image = Volume.axial(np.full((40, 60, 60), -100, np.int16), (5.0, 2.0, 2.5))
    regions = np.zeros(image.array.shape, np.uint8)
    regions[5:35, 10:50, 10:50] = Region.LIVER.number
    image.array[5:20, 10:50, 10:50], image.array[20:35, 10:50, 10:50] = 40, 61
    (liver,) = measure_regions(image, image.with_array(regions))
    assert (liver.volume_ml, liver.mean_hu) == pytest.approx((1200, 50.5))
    assert not liver.partial
    assert not liver.implausible


def test_a_whole_phantom_has_nine_sound_regions():
    found = measured()
    assert list(found) == list(Region)[:9]
    assert not any(one.partial or one.implausible for one in found.values())


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("keep_low", [True, False])
def test_each_face_of_the_scan_can_cut_the_liver(axis, keep_low):
    middle = int(np.argwhere(phantom().labels.array == 5)[:, axis].mean())
    keep = (slice(None),) * axis + (slice(None, middle) if keep_low else slice(middle, None),)
    assert measured(lambda array: array[keep])[Region.LIVER].partial


def test_the_reconstruction_circle_can_cut_the_liver():
    _, rows, columns = phantom().image.array.shape
    y, x = np.ogrid[:rows, :columns]
    outside = np.hypot(y - rows / 2, x - columns * 0.62) > columns * 0.36
    found = measured(lambda array: np.where(outside, array.min(), array))
    assert found[Region.LIVER].partial
    assert not found[Region.SPLEEN].partial


def test_a_mirrored_scan_is_implausible():
    assert "mirrored" in measured(lambda array: array[:, :, ::-1])[Region.SPLEEN].implausible


def test_bowel_and_stomach_near_a_cut_liver_are_partial_though_the_edge_does_not_reach_them():
    dome = np.flatnonzero((phantom().labels.array == 5).any(axis=(1, 2)))[-1]
    found = measured(lambda array: array[:dome])
    regions = Region.PERIHEPATIC_COLON, Region.STOMACH, Region.DUODENUM
    assert [found[region].partial for region in regions] == [True, True, False]
