"""From follow-up to the target: did the event come first, within the horizon?"""

from enum import StrEnum

from models.cohort.endings import Ending
from models.cohort.follow_up import SLACK_DAYS
from models.cohort.record import Record
from models.recipes.recipe import Recipe, Target


class Fate(StrEnum):
    EVENT = "event"
    DIED = "died first"
    TRANSPLANTED = "transplanted first"
    FREE = "followed to the horizon"
    LATE = "event after the horizon"
    LOST = "lost before the horizon"


def fate_of(record: Record, recipe: Recipe) -> Fate | None:
    """None where the outcome is unknown. For an ordinal target, the event is an advanced stage."""
    if recipe.horizon_days is not None:
        return _by_horizon(record, recipe.horizon_days)
    if recipe.target is not Target.SURVIVAL:
        return None if record.outcome is None else Fate.EVENT if record.outcome else Fate.FREE
    if record.days is None or (record.outcome is None and record.ended is None):
        return None
    if record.ended is Ending.TRANSPLANT:  # which censors
        return Fate.TRANSPLANTED
    return Fate.EVENT if record.outcome or record.ended in (Ending.EVENT, Ending.DEATH) else Fate.LOST


def _by_horizon(record: Record, horizon_days: int) -> Fate | None:
    """Death or transplant before the event is no event."""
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
