"""When a series was scanned, as far as its headers say."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from pydicom import Dataset
from pydicom.valuerep import DT, TM

from analysis.series.acquisition import read_date
from analysis.series.files import DAMAGE, text
from analysis.series.frames import Frame, frame_value

DAY_S = 86400
# Anything longer is another injection, or a clock that was never set.
LONGEST_DELAY_S = 3600


def acquired_at(frames: Sequence[Frame]) -> datetime | None:
    """The middle frame's moment. Series and content times will not do: they date the reconstruction."""
    moments = sorted(filter(None, map(_moment, frames)))
    return moments[len(moments) // 2] if moments else None


def delay_after_bolus(header: Dataset, acquired: datetime | None) -> float | None:
    """Seconds from the start of the injection; None unless the scan came after it."""
    starts = (
        _at(date.min, text(item, "ContrastBolusStartTime"))
        for agent in (header, *(header.get("ContrastBolusAgentSequence") or []))
        for item in (agent, *(agent.get("ContrastAdministrationProfileSequence") or []))
    )
    start = next(filter(None, starts), None)
    if start is None or acquired is None:
        return None
    # The start has no date, and midnight may have passed since.
    delay = (acquired - start).total_seconds() % DAY_S
    return round(delay, 1) if 0 < delay <= LONGEST_DELAY_S else None


def _moment(frame: Frame) -> datetime | None:
    header = frame.instance.header
    with suppress(*DAMAGE):
        own = frame_value(header, frame.number, "FrameContentSequence", "FrameAcquisitionDateTime")
        stamp = str(own or text(header, "AcquisitionDateTime"))
        if stamp[: len("YYYYMMDDHHMMSS")].isdecimal() and len(stamp) >= len("YYYYMMDDHHMMSS"):
            return datetime.fromisoformat(DT(stamp).isoformat()).replace(tzinfo=None)
    days = (read_date(header, f"{level}Date") for level in ("Acquisition", "Series", "Study"))
    return _at(next(filter(None, days), date.min), text(header, "AcquisitionTime"))


def _at(day: date, clock: str) -> datetime | None:
    """None for a time without seconds, and for the zeros that anonymisers leave."""
    clock = clock.replace(":", "")
    with suppress(ValueError):
        if len(clock) >= len("HHMMSS") and float(clock):
            return datetime.combine(day, TM(clock))
    return None
