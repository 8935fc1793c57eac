"""The evidence of one series' phase: what is bright, when it was scanned, and what its headers say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from analysis.phases.timing import acquired_at, delay_after_bolus
from analysis.quality.contrast import median_in
from analysis.regions.derive import Outlines
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from analysis.series.acquisition import records_contrast_agent
from analysis.series.files import declining, text
from analysis.series.frames import Frame
from analysis.volume import Volume

# "AP" and "late" are left out: they also stand for abdomen and pelvis, and for late arterial.
WORDS = {
    Phase.UNENHANCED: r"PRE|PRECONTRAST|NON ?CON(TRAST)?|UNENHANCED|NATIVE?|PLAIN|WITHOUT|W O|WO",
    Phase.ARTERIAL: r"ART|ARTERIAL|ARTERIELL|HAP",
    Phase.PORTAL: r"PORTAL|PORTO ?VENOUS|VENOUS|PVP?",
    Phase.DELAYED: r"DELAY(ED)?|EQUILIBRIUM|[2-9] ?MIN",
}


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """Medians are in HU for CT and in the scanner's own units for MR; None where nothing was outlined."""

    modality: Modality
    liver: float | None
    aorta: float | None = None
    portal_vein: float | None = None
    vena_cava: float | None = None
    spleen: float | None = None
    acquired: datetime | None = None
    delay_s: float | None = None
    hint: Phase | None = None  # the one phase that the description names
    agent_in_header: bool = False


def gauge(image: Volume, outlines: Outlines, frames: Sequence[Frame]) -> Gauge:
    """The outlines may be rough. Raises Declined for a series that is neither CT nor MR."""

    def median(region: Region) -> float | None:
        return median_in(image, outlines.regions.array, region.number)

    middle = frames[len(frames) // 2]
    header = middle.instance.header
    with declining("it is neither CT nor MR"):
        modality = Modality(text(header, "Modality"))
    with declining("its headers are unreadable"):
        acquired = acquired_at(frames)
        delay, agent = delay_after_bolus(header, acquired), records_contrast_agent(middle)
    return Gauge(
        modality=modality,
        liver=median(Region.LIVER),
        aorta=median_in(image, outlines.aorta, True),
        portal_vein=median(Region.PORTAL_SPLENIC_VEIN),
        vena_cava=median(Region.INFERIOR_VENA_CAVA),
        spleen=median(Region.SPLEEN),
        acquired=acquired,
        delay_s=delay,
        hint=phase_named_in(text(header, "SeriesDescription")),
        agent_in_header=agent,
    )


def phase_named_in(description: str) -> Phase | None:
    """None where it names several, as a protocol's name does."""
    words = re.sub(r"[\W_]+", " ", description.upper())
    named = [phase for phase, pattern in WORDS.items() if re.search(rf"\b({pattern})\b", words)]
    return named[0] if len(named) == 1 else None
