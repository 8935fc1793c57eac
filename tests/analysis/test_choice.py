import pytest
from pydicom.uid import generate_uid

from analysis.choice import Answered, Damaged, Examined, choose
from analysis.outliners import NetworkOutliner
from analysis.segmentation.weights import SCOUT
from analysis.series.files import find_series
from analysis.series.rules import SeriesRules
from tests.support.scans import KnownLabels, phantom, saved, slices_of

STUDY = generate_uid()


def series(name, enhancement=0.0, **attributes):
    return slices_of(phantom(enhancement).image, StudyInstanceUID=STUDY, SeriesDescription=name, **attributes)


@pytest.fixture
def engine():
    return KnownLabels(phantom().labels)


@pytest.fixture
def pick(tmp_path, engine):
    def pick(*study, answered=None):
        found = find_series(saved([one for slices in study for one in slices], tmp_path))
        digests = {one.header.SeriesDescription: one.digest for one in found}
        choice = choose(found, SeriesRules(), NetworkOutliner(engine), digests.get(answered))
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


def test_an_answered_series_is_not_analysed_again_nor_replaced_by_its_equal(pick, engine):
    chosen, name, _ = pick(*(series(name) for name in "abc"), answered="b")
    assert isinstance(chosen, Answered)
    assert (name, engine.calls) == ("b", [])
