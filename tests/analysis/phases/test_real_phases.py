"""The public scans, outlined roughly, with their descriptions blanked."""

from dataclasses import dataclass

import numpy as np
import pytest

from analysis.errors import Declined
from analysis.phases.gauge import Gauge, gauge
from analysis.phases.registration import register
from analysis.phases.tell import tell_phases
from analysis.regions.names import Region
from analysis.scan_kinds import Phase
from analysis.segmentation.segment import survey
from analysis.series.files import find_series
from analysis.series.scan import read_scan
from analysis.series.stack import build_stack, main_frames
from analysis.volume import Array, Volume
from dicom_node.config import Config, Segmentation
from dicom_node.pipeline import load_networks
from tests.analysis.phases.test_registration import moved
from tests.shared import shared

pytestmark = pytest.mark.slow
TRUTH = {
    "ct-three-phase/pre": Phase.UNENHANCED,
    "ct-three-phase/arterial": Phase.ARTERIAL,
    "ct-three-phase/venous": Phase.PORTAL,
    "ct-noncontrast": Phase.UNENHANCED,
    "ct-arterial-labelled": Phase.ARTERIAL,
}


@dataclass
class Seen:
    image: Volume
    rough: Volume
    liver: Array
    gauge: Gauge

    @property
    def centre(self):
        return (self.rough.affine @ [*np.argwhere(self.liver).mean(axis=0), 1])[2::-1]

    def register(self, moving):
        return register(self.rough, moving, self.liver)


@pytest.fixture(scope="module")
def scans():
    weights = Segmentation(weights=shared("standin-weights"))
    engine = load_networks(Config(data_dir="unused", segmentation=weights)).engine
    seen = []
    for folder in TRUTH:
        frames = main_frames(find_series(shared(f"data/{folder}"))[0])
        for frame in frames:
            frame.instance.header.SeriesDescription = ""
        image = read_scan(build_stack(frames)).volume
        rough = survey(engine, image)
        liver = rough.outlines.regions.array == Region.LIVER.number
        seen.append(Seen(image, rough.image, liver, gauge(rough.image, rough.outlines, frames)))
    return seen


def test_phases_are_told_together_and_alone(scans):
    gauges, truth = [scan.gauge for scan in scans], list(TRUTH.values())
    assert [told.phase for told in tell_phases(gauges[:3])] == truth[:3]
    assert [tell_phases([one])[0].phase for one in gauges] == truth


def test_the_three_phases_register_and_a_known_shift_is_recovered(scans):
    pre, arterial, portal = scans[:3]
    shift = (-23.3, 6.1, -4.4)
    assert np.linalg.norm(np.subtract(portal.register(moved(portal.image, shift)).shift, shift)) < 1
    for other in (pre, arterial):
        before, after = portal.register(other.image), portal.register(moved(other.image, shift))
        assert before.agreement > 0.75
        assert np.linalg.norm(np.subtract(after.shift, before.shift) - shift) < 1


def test_another_patient_is_declined_though_the_livers_coincide(scans):
    portal, other = scans[2:4]
    with pytest.raises(Declined, match=r"do not match|the limits are"):
        portal.register(moved(other.image, portal.centre - other.centre))
