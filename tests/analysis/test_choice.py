import numpy as np
import pytest
from pydicom.uid import generate_uid

from analysis.choice import choose
from analysis.outliners import NetworkOutliner
from analysis.regions.names import Region
from analysis.segmentation.tasks import SCOUT
from analysis.series.files import find_series
from analysis.series.rules import SeriesRules
from analysis.verdicts import Damaged, Examined
from tests.support.scans import KnownLabels, phantom, saved, slices_of

STUDY = generate_uid()


def series(name, enhancement=0.0, **attributes):
    return slices_of(phantom(enhancement).image, StudyInstanceUID=STUDY, SeriesDescription=name, **attributes)


@pytest.fixture
def engine():
    return KnownLabels(phantom().labels)


@pytest.fixture
def pick(tmp_path, engine):
    def pick(*study, needed=()):
        found = find_series(saved([one for slices in study for one in slices], tmp_path))
        choice = choose(found, SeriesRules(), NetworkOutliner(engine), needed)
        reasons = {one.header.SeriesDescription: why for one, why in choice.passed_over.items()}
        return choice.chosen, choice.chosen and choice.chosen.series.header.SeriesDescription, reasons

    return pick


def test_pixels_overrule_headers_and_every_other_series_gets_its_reason(pick):
    chosen, name, reasons = pick(
        series("untagged contrast", 200, SliceThickness=4),
        series("cut", SliceThickness=4.5)[:35],
        series("whole"),
        series("lung kernel", ConvolutionKernel="LUNG"),
        series("scout", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])[:1],
    )
    assert isinstance(chosen, Examined)
    assert name == "whole"
    assert "contrast-enhanced (aorta 2" in reasons.pop("untagged contrast")
    assert "liver is cut off" in reasons.pop("cut")
    assert "suits better" in reasons.pop("lung kernel")
    assert "localizers" in reasons.pop("scout")
    assert not reasons


def test_a_plainly_enhanced_series_costs_only_the_rough_network(pick, engine):
    assert pick(series("arterial", 200))[0] is None
    assert [part for part, _ in engine.calls] == [SCOUT]


def test_a_mildly_enhanced_series_is_declined_by_the_fine_outlines(pick):
    chosen, _, reasons = pick(series("late", 60))
    assert chosen is None
    assert "portal vein" in reasons["late"]


def gapped(slices):
    return slices[:30] + slices[32:]


def test_a_damaged_series_is_chosen_only_if_unenhanced_and_nothing_better_is_there(pick):
    chosen, name, reasons = pick(gapped(series("gap")), gapped(series("enhanced gap", 200)))
    assert isinstance(chosen, Damaged)
    assert (name, chosen.reason[:18]) == ("gap", "slices are missing")
    assert "contrast-enhanced" in reasons["enhanced gap"]


def test_a_cut_series_beats_a_damaged_one(pick):
    assert pick(gapped(series("gap")), series("cut")[:35])[1] == "cut"


def test_a_series_that_cuts_a_region_of_the_model_gives_way_to_a_whole_one(pick):
    spleen_middle = int(np.argwhere(phantom().labels.array == 1)[:, 2].mean())
    small_field = phantom().image.crop(np.s_[0:, 0:, 0:spleen_middle])
    study = (
        slices_of(small_field, StudyInstanceUID=STUDY, SeriesDescription="thin", SliceThickness=4),
        series("whole"),
    )
    assert pick(*study)[1] == "thin"
    assert pick(*study, needed=[Region.SPLEEN])[1:] == (
        "whole",
        {"thin": "the spleen is cut off by the edge of the scan"},
    )


def test_two_acquisitions_in_one_series_are_judged_apart(pick):
    same = {"SeriesInstanceUID": generate_uid(), "FrameOfReferenceUID": generate_uid()}
    chosen, name, reasons = pick(series("late", 200, AcquisitionNumber=2, **same), series("pre", **same))
    assert (type(chosen), name) == (Examined, "pre")
    assert "contrast-enhanced" in reasons["late"]


def test_empty_fine_outlines_are_a_reason_and_no_crash(pick, engine):
    engine.scout, engine.labels = engine.labels, engine.labels.with_array(engine.labels.array * 0)
    assert pick(series("odd"))[0].reason == "no organ could be outlined"
