"""Dates as people type them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from dateutil import parser

YEAR_FIRST = re.compile(r"\d{4}(?!\d)|\d{8}")
DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")
DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)
LONGEST, ADVICE = 60, "write it as 2027-01-31"


@dataclass(frozen=True)
class Dates:
    """Reads one sheet's dates. `day_first` is None if nothing shows which comes first in 01/02/2027."""

    day_first: bool | None

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Dates":
        pairs = (re.match(r"(\d\d?)[/-](\d\d?)[/-]", cell) for cell in set(cells))
        orders = {int(pair[1]) > 12 for pair in pairs if pair and max(map(int, pair.groups())) > 12}
        return cls(orders.pop() if len(orders) == 1 else None)

    def read(self, cell: str) -> tuple[datetime, bool]:
        """The time in this host's zone, and whether it is a date alone. Raises ValueError with words for the user."""
        orders = [False, True] if self.day_first is None else [self.day_first]
        if YEAR_FIRST.match(cell) or DOTTED.match(cell):
            orders = [bool(DOTTED.match(cell))]
        first, last = _parse(cell, orders[0]), _parse(cell, orders[-1])
        # dateutil swaps day and month where only that makes a date of them.
        pair = re.match(r"(?:\d{4}\D)?(\d\d?)[./-] ?(\d\d?)", cell)
        if pair and len(orders) == 1 and int(pair[1 + orders[0]]) > 12:
            raise ValueError(f"'{cell}' is not a date; {ADVICE}")
        if first != last:
            raise ValueError(f"'{cell}' could be {first:%d %B} or {last:%d %B}; write it as {first:%Y-%m-%d}")
        # A workbook gives each date as its midnight.
        return first, first.time() == datetime.min.time()


def _parse(cell: str, day_first: bool) -> datetime:
    text = re.sub("[年月]", "-", cell[:LONGEST]).replace("日", " ")
    try:
        # What the cell leaves out shows as a difference between two defaults.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first).astimezone() for default in DEFAULTS
        )
    except (ValueError, OverflowError) as error:
        raise ValueError(f"'{cell}' is not a date; {ADVICE}") from error
    if one != other or re.fullmatch(r"\d{1,7}", cell):
        raise ValueError(f"'{cell}' is not a whole date; {ADVICE}")
    return cast(datetime, one)
