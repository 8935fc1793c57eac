from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.phases.gauge import Gauge
from analysis.phases.tell import Told, tell_phases
from analysis.scan_kinds import Modality, Phase

PLAIN, ARTERIAL, PORTAL, DELAYED = Phase
TISSUES = ("aorta", "portal_vein", "vena_cava", "liver", "spleen")
SECONDS = {PLAIN: -120, ARTERIAL: 30, PORTAL: 70, DELAYED: 200}


def made(modality, *medians):
    return Gauge(modality=modality, **dict(zip(TISSUES, medians, strict=True)))


CT = {
    PLAIN: made(Modality.CT, 42, 40, 40, 55, 47),
    ARTERIAL: made(Modality.CT, 310, 100, 70, 68, 110),
    PORTAL: made(Modality.CT, 150, 160, 120, 108, 115),
    DELAYED: made(Modality.CT, 100, 102, 98, 85, 84),
}
MR = {
    PLAIN: made(Modality.MR, 170, 130, 140, 220, 160),
    ARTERIAL: made(Modality.MR, 900, 400, 280, 260, 450),
    PORTAL: made(Modality.MR, 600, 620, 530, 400, 480),
    DELAYED: made(Modality.MR, 470, 480, 460, 360, 400),
}


def at(gauge, seconds, **changes):
    return replace(gauge, acquired=datetime(2024, 3, 5) + timedelta(seconds=seconds), **changes)


def scaled(gauge, factor):
    return replace(gauge, **{tissue: getattr(gauge, tissue) * factor for tissue in TISSUES})


def phases(*gauges):
    return [told.phase for told in tell_phases(gauges)]


def test_ct_needs_no_headers_and_says_what_it_saw():
    assert phases(*CT.values()) == list(Phase)
    evidence = "aorta 150 HU, portal vein 160 HU, vena cava 120 HU, liver 108 HU"
    assert tell_phases([CT[PORTAL]]) == [Told(PORTAL, evidence)]


@pytest.mark.parametrize("hint", Phase)
def test_pixels_win_over_descriptions(hint):
    assert phases(*(replace(gauge, hint=hint) for gauge in CT.values())) == list(Phase)


def test_reconstructions_share_their_phase():
    study = [scaled(gauge, factor) for factor in (0.97, 1.03) for gauge in CT.values()]
    assert phases(*study) == 2 * list(Phase)


def test_a_lone_delayed_series_needs_timing_or_a_description_that_agrees():
    changes = ({}, {"hint": PORTAL}, {"hint": DELAYED}, {"delay_s": 180}, {"delay_s": 135})
    told = [phases(replace(CT[DELAYED], **change))[0] for change in changes]
    assert told == [None, None, DELAYED, DELAYED, None]


def test_timing_that_contradicts_the_pixels_leaves_it_uncertain():
    assert phases(at(CT[ARTERIAL], 30), at(CT[PORTAL], 300)) == [ARTERIAL, None]
    assert phases(at(CT[ARTERIAL], 30), at(CT[PORTAL], -60)) == [ARTERIAL, None]
    assert phases(at(CT[ARTERIAL], 30), at(CT[ARTERIAL], 300)) == [ARTERIAL, None]


def test_one_time_on_every_series_is_no_time():
    assert phases(*(at(gauge, 0) for gauge in CT.values())) == list(Phase)


@pytest.mark.parametrize("study", [CT, MR], ids=["CT", "MR"])
def test_a_dark_series_is_unenhanced_only_before_the_injection(study):
    tagged = replace(study[PLAIN], agent_in_header=True)
    assert phases(tagged) == [None]
    assert phases(at(tagged, -60), at(study[ARTERIAL], 30)) == [PLAIN, ARTERIAL]
    assert phases(at(study[PLAIN], 1200), at(study[ARTERIAL], 30)) == [None, ARTERIAL]


def test_washed_out_blood_is_not_unenhanced():
    assert phases(CT[PLAIN], replace(CT[PLAIN], aorta=66)) == [PLAIN, None]
    faint = replace(CT[PLAIN], aorta=80)
    assert phases(faint) == [None]
    assert phases(at(CT[ARTERIAL], 30), at(faint, 400)) == [ARTERIAL, DELAYED]


@pytest.mark.parametrize(
    ("late", "portal"),
    [
        (replace(CT[ARTERIAL], portal_vein=230), CT[PORTAL]),
        (replace(MR[ARTERIAL], portal_vein=780), MR[PORTAL]),
    ],
)
def test_a_bright_portal_vein_does_not_make_a_late_arterial_series_portal(late, portal):
    assert phases(late) == [None]
    assert phases(at(late, 35), at(portal, 70)) == [ARTERIAL, PORTAL]
    assert phases(replace(late, delay_s=35)) == [ARTERIAL]


def test_a_fatty_liver_does_not_make_a_portal_series_arterial():
    fatty = made(Modality.CT, 180, 190, 130, 45, 120)
    assert phases(fatty) == [PORTAL]
    assert phases(replace(fatty, portal_vein=None, vena_cava=None)) == [None]


def test_mr_is_told_by_ratios_and_order_whatever_the_scale():
    study = [
        at(scaled(MR[phase], scale), SECONDS[phase])
        for phase, scale in zip(Phase, (9, 1, 0.1, 3), strict=True)
    ]
    assert phases(*study) == list(Phase)
    assert tell_phases(study)[2].evidence.endswith("times the liver's signal; 40 s after the arterial phase")
    assert phases(*study[2:]) == [None, DELAYED]


def test_mr_without_times():
    assert phases(*MR.values()) == [None, ARTERIAL, None, None]
    assert phases(MR[PLAIN], replace(MR[ARTERIAL], agent_in_header=True)) == [PLAIN, ARTERIAL]
    assert phases(replace(MR[PORTAL], vena_cava=450)) == phases(replace(MR[PORTAL], delay_s=65)) == [PORTAL]


def test_what_cannot_be_judged():
    assert tell_phases([]) == []
    assert tell_phases([replace(CT[PORTAL], aorta=None)]) == [Told(None, "the aorta was not found")]
    assert phases(replace(MR[PORTAL], liver=0)) == [None]
    with pytest.raises(ValueError, match="one modality"):
        phases(CT[PORTAL], MR[PORTAL])


@st.composite
def series(draw, typical):
    phase = draw(st.sampled_from(Phase))
    medians = {tissue: getattr(typical[phase], tissue) * draw(st.floats(0.95, 1.05)) for tissue in TISSUES}
    medians |= dict.fromkeys(draw(st.sets(st.sampled_from(["aorta", "portal_vein", "vena_cava", "spleen"]))))
    gauge = replace(typical[phase], agent_in_header=draw(st.booleans()), **medians)
    if phase != PLAIN and draw(st.booleans()):
        gauge = replace(gauge, delay_s=SECONDS[phase])
    gauge = replace(gauge, hint=draw(st.none() | st.sampled_from(Phase)))
    return phase, at(gauge, SECONDS[phase]) if draw(st.booleans()) else gauge


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(series(CT), max_size=6) | st.lists(series(MR), max_size=6))
def test_never_wrong_whatever_is_missing_or_mislabelled_and_in_any_order(study):
    gauges = [gauge for _, gauge in study]
    told = tell_phases(gauges)
    assert all(
        one.phase in (truth, None) and one.evidence for (truth, _), one in zip(study, told, strict=True)
    )
    assert tell_phases(gauges[::-1]) == told[::-1]
