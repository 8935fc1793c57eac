"""Splitting an MR series that holds several temporal positions."""

from contextlib import suppress

from analysis.errors import Declined
from analysis.series.files import Series, declining
from analysis.series.frames import Frame, series_of
from analysis.series.stack import main_frames

# Each vendor counts the passes in another of these, and may use the others to count slices.
COUNTERS = (
    "TemporalPositionIndex TemporalPositionIdentifier AcquisitionNumber FrameAcquisitionNumber TriggerTime "
    "AcquisitionDate AcquisitionTime FrameAcquisitionDateTime"
).split()


def split_temporal_positions(series: Series) -> list[Series]:
    """Earliest first. A series that cannot be read stays whole, for screening to say why."""
    with suppress(Declined), declining("its headers are unreadable"):
        frames = main_frames(series)
        counters = [keyword for keyword in COUNTERS if _counts_passes(frames, keyword)]
        if counters:
            return [series_of(one) for _, one in sorted(_grouped(frames, counters).items())]
    return [series]


def _counts_passes(frames: list[Frame], keyword: str) -> bool:
    """Whether several of its values each cover most of the range, which slabs and single slices do not."""
    whole = _span(frames)
    return sum(_span(group) > whole / 2 for group in _grouped(frames, [keyword]).values()) > 1


def _grouped(frames: list[Frame], keywords: list[str]) -> dict[tuple[float, ...], list[Frame]]:
    groups: dict[tuple[float, ...], list[Frame]] = {}
    for frame in frames:
        groups.setdefault(tuple(_count(frame, keyword) for keyword in keywords), []).append(frame)
    return groups


def _count(frame: Frame, keyword: str) -> float:
    with suppress(ValueError):
        # A time may hold colons, and a date and time may end in a time zone.
        return float(
            str(frame.value("FrameContentSequence", keyword)).replace(":", "").split("+")[0].split("-")[0]
        )
    return 0.0


def _span(frames: list[Frame]) -> float:
    return float((frames[-1].position - frames[0].position) @ frames[0].normal)
