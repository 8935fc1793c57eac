"""Each series' phase, from its pixels, its place among the study's other series, and its headers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from analysis.phases.gauge import Gauge
from analysis.phases.looks import Look, blood_level, describe, look_of
from analysis.scan_kinds import Modality, Phase

# Seconds after the injection. The gap between the two ranges is left uncertain on purpose.
PORTAL_S = (45, 120)
DELAYED_S = (150, 900)
USUAL_ARTERIAL_S = 30
LONGEST_ARTERIAL_S = 40
# The first pass is over once the blood falls to this share within so many seconds.
FALLEN_SHARE = 0.7
FALLEN_WITHIN_S = 75
# Reconstructions of one pass differ by less than these.
SAME_PASS_SHARE = 0.85
SAME_PASS_HU = 20

VENOUS = (Look.PORTAL, Look.NEARER_PORTAL, Look.VENOUS, Look.NEARER_DELAYED)
ENHANCED = (Look.ARTERIAL, Look.FILLING, *VENOUS)
Study = Mapping[Gauge, Look]
Finding = tuple[Phase | None, str]


@dataclass(frozen=True)
class Told:
    """`phase` is None where it is uncertain. `evidence` is a clause for the report, free of patient data."""

    phase: Phase | None
    evidence: str


def tell_phases(gauges: Sequence[Gauge]) -> list[Told]:
    """One answer for each series of a study. Several may share a phase, and their order does not matter."""
    if len({gauge.modality for gauge in gauges}) > 1:
        raise ValueError("phases are told apart within one modality")
    alone = {gauge: look_of(gauge) for gauge in gauges}
    study = alone | {one: Look.ARTERIAL for one in _like(alone, Look.FILLING) if _is_first_pass(one, alone)}
    told = []
    for gauge in gauges:
        phase, reason = _tell(gauge, study)
        told.append(Told(phase, "; ".join(filter(None, (describe(gauge), reason)))))
    return told


def _is_first_pass(gauge: Gauge, study: Study) -> bool:
    if _like(study, Look.ARTERIAL):
        return False
    fallen = [one for one in _like(study, *VENOUS) if blood_level(one) < FALLEN_SHARE * blood_level(gauge)]
    early = gauge.delay_s is not None and gauge.delay_s < PORTAL_S[0]
    return early or any(0 < -gap <= FALLEN_WITHIN_S for gap in _seconds_after(gauge, fallen))


def _tell(gauge: Gauge, study: Study) -> Finding:
    look = study[gauge]
    if look is Look.UNCLEAR:
        return None, "" if None in (gauge.aorta, gauge.liver) else "that fits no one phase"
    if look is Look.DARK:
        return _dark(gauge, study)
    if look is Look.ARTERIAL:
        if max(_seconds_after(gauge, _like(study, Look.ARTERIAL)), default=0) > LONGEST_ARTERIAL_S:
            return None, "it looks arterial but came long after another arterial series"
        return Phase.ARTERIAL, ""
    return _by_clock(gauge, look, study) or _by_pixels(gauge, look, study)


def _dark(gauge: Gauge, study: Study) -> Finding:
    """Washed-out CT and hepatobiliary MR look unenhanced too."""
    enhanced = _like(study, *ENHANCED)
    gaps = _seconds_after(gauge, enhanced)
    if max(gaps, default=0) > 0 or gauge.delay_s is not None:
        return None, "it looks unenhanced but was scanned after the injection"
    if gauge.modality == Modality.CT:
        darkest = min(other.aorta or 0 for other in _like(study, Look.DARK))
        if (gauge.aorta or 0) > darkest + SAME_PASS_HU:
            return None, "the blood is darker in another series"
    if gaps:
        return Phase.UNENHANCED, "scanned before the enhanced series"
    if gauge.agent_in_header:
        return None, "it looks unenhanced but its header records a contrast agent"
    if gauge.modality == Modality.CT:
        return Phase.UNENHANCED, ""
    if any(other.agent_in_header for other in enhanced):
        return Phase.UNENHANCED, "unlike the enhanced series it records no contrast agent"
    return None, "nothing shows that it came before the injection"


def _by_clock(gauge: Gauge, look: Look, study: Study) -> Finding | None:
    # The arterial pass is the better clock: a header's start time may be that of a test bolus.
    if gaps := _seconds_after(gauge, _like(study, Look.ARTERIAL)):
        gap = max(gaps)
        delay = gap + USUAL_ARTERIAL_S
        when = f"{abs(gap):.0f} s {'after' if gap > 0 else 'before'} the arterial phase"
    elif gauge.delay_s is not None:
        delay, when = gauge.delay_s, f"{gauge.delay_s:.0f} s after the injection"
    else:
        gap = max(_seconds_after(gauge, _like(study, *VENOUS)), default=0)
        delay, when = gap + PORTAL_S[0], f"{gap:.0f} s after another enhanced series"
        if delay < DELAYED_S[0]:  # only a lower bound
            return None
    if PORTAL_S[0] <= delay <= PORTAL_S[1] and look is not Look.FAINT:
        return Phase.PORTAL, when
    if DELAYED_S[0] <= delay <= DELAYED_S[1] and look not in (Look.FILLING, Look.PORTAL):
        return Phase.DELAYED, when
    return None, f"that fits no phase {when}"


def _by_pixels(gauge: Gauge, look: Look, study: Study) -> Finding:
    """A description may confirm what the pixels of a CT lean towards, and never decides more."""
    if look is Look.FAINT:
        return None, "too faint to call enhanced, and too bright to call unenhanced"
    if look is Look.FILLING:
        return None, "it could be late arterial or portal, and no timing tells which"
    brighter = [
        one for one in _like(study, *VENOUS) if blood_level(gauge) < SAME_PASS_SHARE * blood_level(one)
    ]
    if look is Look.PORTAL and not brighter:
        return Phase.PORTAL, ""
    if look is Look.NEARER_DELAYED and any(study[one] is Look.PORTAL for one in brighter):
        return Phase.DELAYED, "the blood is evenly mixed, and dimmer than in the portal phase"
    leaning = {Look.NEARER_PORTAL: None if brighter else Phase.PORTAL, Look.NEARER_DELAYED: Phase.DELAYED}
    if gauge.modality == Modality.CT and gauge.hint and gauge.hint == leaning.get(look):
        return gauge.hint, "its description agrees"
    return None, "it could be portal or delayed, and no timing tells which"


def _like(study: Study, *looks: Look) -> list[Gauge]:
    return [gauge for gauge in study if study[gauge] in looks]


def _seconds_after(gauge: Gauge, others: Sequence[Gauge]) -> list[float]:
    """Equal times are left out, since anonymisers give every series the same one."""
    own = gauge.acquired
    return [
        (own - one.acquired).total_seconds() for one in others if own and one.acquired and one.acquired != own
    ]
