"""The unit of follow-up, and whether a row's time, outcome and ending agree."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from models.cohort.endings import Ending
from models.cohort.record import Record
from models.recipes.recipe import Recipe, Target
from models.tables.sheet import key

# 24 months and 2 years both count as 730 days, and so do 104 weeks.
SLACK_DAYS = 2
# A longer follow-up can only be in days.
MOST_WEEKS = 2000
DAYS_PER = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
NO_TIME = "survival needs a column follow_up_days; or name the time's column with --time"


def days_per_unit(title: str, times: Iterable[float]) -> float | None:
    """None where neither the column's title nor its values tell."""
    units = [days for unit, days in DAYS_PER.items() if re.search(rf"(^|_){unit}s?(_|$)", key(title))]
    with suppress(ValueError):  # a cell that is no number is reported with its row
        if not units and any(time > MOST_WEEKS for time in times):
            return 1
    return units[0] if len(units) == 1 else None


def ending_problems(record: Record, recipe: Recipe) -> Iterator[str]:
    if record.outcome is not False:
        return
    if recipe.target is Target.SURVIVAL and record.ended in (Ending.EVENT, Ending.DEATH):
        yield "ended by death, but the outcome is no"
    elif record.ended is Ending.EVENT:
        yield f"ended by {recipe.abbreviation}, but the outcome is no"


def time_problems(record: Record, recipe: Recipe) -> Iterator[str]:
    name, horizon = recipe.abbreviation, recipe.horizon_days
    if record.days is None:
        if record.outcome is not None or record.ended in (Ending.LOST, Ending.EVENT):
            yield "the length of follow-up is needed"
    elif horizon is None:
        return
    elif record.outcome and record.days > horizon + SLACK_DAYS and record.ended is not Ending.EVENT:
        yield (
            f"{name} occurred, but this is past the horizon; give the time to {name}, and if that "
            f"is what it is, write {name} in a column `ended`"
        )
    elif record.outcome is False and record.days < horizon - SLACK_DAYS and record.ended is None:
        yield "follow-up was short; say in a column `ended` if by death, transplant or lost"
