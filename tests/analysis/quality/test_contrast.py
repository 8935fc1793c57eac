import numpy as np
import pytest

from analysis.quality.contrast import judge_contrast, oral_contrast_ml
from analysis.quality.plausibility import implausibility
from analysis.regions.derive import Outlines
from analysis.regions.names import Region
from analysis.volume import Volume


@pytest.mark.parametrize(
    ("aorta", "vein", "agent", "verdict"),
    [
        (42, 40, False, "unenhanced"),
        (69, None, False, "unenhanced"),
        (70, 40, False, "doubtful"),
        (42, 90, False, "doubtful"),
        (42, 91, False, "enhanced"),
        (300, 45, False, "enhanced"),
        (None, 40, False, "doubtful"),
        (42, 40, True, "doubtful"),
    ],
)
def test_the_blood_pool_decides(aorta, vein, agent, verdict):
    image = Volume.axial(np.zeros((2, 10, 10), np.int16), (5, 5, 5))
    regions, aorta_mask = np.zeros(image.array.shape, np.uint8), np.zeros(image.array.shape, bool)
    if aorta:
        image.array[0], aorta_mask[0] = aorta, True
        image.array[0, 0] = 900  # calcified wall
    if vein:
        image.array[1], regions[1] = vein, Region.PORTAL_SPLENIC_VEIN.number
    outlines = Outlines(image.with_array(regions), aorta_mask)
    assert judge_contrast(image, outlines, agent_in_header=agent).verdict == verdict


def test_a_small_liver_is_implausible_unless_the_scan_cut_it():
    assert "150 mL" in implausibility(Region.LIVER, 150, 55, partial=False)
    assert implausibility(Region.LIVER, 150, 55, partial=True) is None
    assert "-400 HU" in implausibility(Region.LIVER, 1500, -400, partial=False)


def test_oral_contrast_is_what_is_dense_inside_the_gut():
    image = Volume.axial(np.array([[[300, 300, 100, 300, 300]]], np.int16), (10, 10, 10))
    numbers = [Region.STOMACH.number, Region.DUODENUM.number, Region.STOMACH.number, Region.LIVER.number, 0]
    assert oral_contrast_ml(image, image.with_array(np.array([[numbers]], np.uint8))) == 2
