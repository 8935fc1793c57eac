"""From follow-up to the target: did the event come first, within the horizon?"""

from enum import StrEnum

from models.cohort.records import SLACK_DAYS, Record
from models.cohort.values import Ending


class Fate(StrEnum):
    EVENT = "event"
    DIED = "died first"
    TRANSPLANTED = "transplanted first"
    FREE = "followed to the horizon"
    LATE = "event after the horizon"
    LOST = "lost before the horizon"


def fate_of(record: Record, horizon_days: int) -> Fate | None:
    """None where the outcome is unknown. Death or transplant before the event is no event."""
    happened = record.outcome or record.ended is Ending.EVENT
    if happened:
        return Fate.EVENT if (record.days or 0) <= horizon_days + SLACK_DAYS else Fate.LATE
    if record.outcome is None and record.ended is not Ending.LOST:
        return None
    if record.days is not None and record.days >= horizon_days - SLACK_DAYS:
        return None if record.outcome is None else Fate.FREE
    if record.ended in (Ending.DEATH, Ending.TRANSPLANT):
        return Fate.DIED if record.ended is Ending.DEATH else Fate.TRANSPLANTED
    return Fate.FREE if record.days is None else Fate.LOST
