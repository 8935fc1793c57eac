from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from pydicom import Dataset

from analysis.errors import Declined
from analysis.phantom.dicom import as_dicom
from analysis.phantom.scan import make_phantom
from analysis.phases.gauge import Gauge, gauge, phase_named_in
from analysis.phases.tell import tell_phases
from analysis.regions.derive import Outlines, derive_regions
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from analysis.series.files import Instance
from analysis.series.frames import frames_of
from analysis.volume import Volume

IMAGE = Volume.axial(np.full((1, 4, 4), 60, np.int16), (5, 5, 5))
ONLY_LIVER = Outlines(IMAGE.with_array(np.full((1, 4, 4), Region.LIVER.number)), IMAGE.array < 0)
DAY = datetime(2024, 3, 5)


def frames(**attributes):
    return frames_of(Instance(Path(), as_dicom(IMAGE, DAY, **attributes)[0]))


def test_the_phases_of_a_phantom_are_told_from_pixels_alone():
    scans = [make_phantom(3, 0.8, phase=phase, spacing=(6.0, 4.0, 4.0)) for phase in Phase]
    outlines = derive_regions(scans[0].labels)
    gauges = [gauge(scan.image, outlines, frames(SeriesDescription="")) for scan in scans]
    assert [told.phase for told in tell_phases(gauges)] == list(Phase)
    assert tell_phases(gauges[2:3])[0].phase == Phase.PORTAL


def test_what_is_missing_is_none():
    assert gauge(IMAGE, ONLY_LIVER, frames()) == Gauge(modality=Modality.CT, liver=60)


def test_reads_the_modality_the_agent_and_the_hint():
    found = gauge(
        IMAGE, ONLY_LIVER, frames(Modality="MR", ContrastBolusAgent="Gd", SeriesDescription="t1_art")
    )
    assert (found.modality, found.agent_in_header, found.hint) == (Modality.MR, True, Phase.ARTERIAL)
    with pytest.raises(Declined, match="neither CT nor MR"):
        gauge(IMAGE, ONLY_LIVER, frames(Modality="PT"))


@pytest.mark.parametrize(
    ("attributes", "clock", "delay"),
    [
        ({"AcquisitionTime": "101110.5", "ContrastBolusStartTime": "101000"}, "10:11:10", 70.5),
        ({"AcquisitionDateTime": "20240305101110+0100", "ContrastBolusStartTime": "101000"}, "10:11:10", 70),
        ({"AcquisitionDateTime": "20240305", "AcquisitionTime": "101110"}, "10:11:10", None),
        ({"AcquisitionTime": "000030", "ContrastBolusStartTime": "235950"}, "00:00:30", 40),
        ({"AcquisitionTime": "100900", "ContrastBolusStartTime": "101000"}, "10:09:00", None),
        ({"AcquisitionTime": "000000", "ContrastBolusStartTime": "000000"}, None, None),
        ({"AcquisitionTime": "1011"}, None, None),
        ({"SeriesTime": "101110", "ContentTime": "101110"}, None, None),
    ],
)
def test_timing(attributes, clock, delay):
    found = gauge(IMAGE, ONLY_LIVER, frames(**attributes))
    assert (found.acquired and f"{found.acquired:%H:%M:%S}", found.delay_s) == (clock, delay)


def test_the_start_of_the_bolus_may_be_in_a_sequence():
    agent, profile = Dataset(), Dataset()
    profile.ContrastBolusStartTime = "101000"
    agent.ContrastAdministrationProfileSequence = [profile]
    found = gauge(IMAGE, ONLY_LIVER, frames(AcquisitionTime="101100", ContrastBolusAgentSequence=[agent]))
    assert found.delay_s == 60


@pytest.mark.parametrize(
    ("description", "phase"),
    [
        ("PRE LIVER", Phase.UNENHANCED),
        ("Abd w/o", Phase.UNENHANCED),
        ("late arterial", Phase.ARTERIAL),
        ("Abdomen_PV 3.0", Phase.PORTAL),
        ("Ax Vibe Post_5 MIN", Phase.DELAYED),
        ("LIVER 3 PHASE (AP)", None),
        ("arterial + portal", None),
        ("heart", None),
    ],
)
def test_descriptions(description, phase):
    assert phase_named_in(description) == phase
