"""One dated value, and whose it is."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from analysis.plain import Plain
from models.clinical.facts import FACTS, Amount, Flag

Bound = Literal["", "<", "<=", ">", ">="]
CANCELLED = "cancelled"


class Reading(Plain):
    """In the fact's first unit; a flag is 1 or 0. With no `value`, `problem` says why it cannot be used."""

    value: float | None = None
    bound: Bound = ""
    problem: str | None = None


class Observation(Reading):
    """`ref` is the source's own name for it, by which a correction finds it. `number` is the store's."""

    name: str
    time: datetime
    whole_day: bool = False
    origin: str
    ref: str
    number: int | None = None

    def days_after(self, moment: datetime) -> float:
        """Negative if it came before. A date without a time of day touches every moment of that day."""
        first = (self.time - moment) / timedelta(days=1)
        return first if first > 0 or not self.whole_day else min(first + 1, 0)

    @property
    def when(self) -> str:
        return f"{self.time:%Y-%m-%d}" if self.whole_day else f"{self.time:%Y-%m-%d %H:%M}"

    @property
    def shown(self) -> str:
        fact = FACTS[self.name]
        if self.value is None:
            return f"not used: {self.problem}"
        if isinstance(fact, Flag):
            return "yes" if self.value else "no"
        if not isinstance(fact, Amount):
            return f"{self.value:g}"
        first, *other = (
            f"{self.bound}{float(f'{self.value * fact.units[unit]:.4g}'):g} {unit}".strip()
            for unit in (fact.unit, fact.also_shown)
            if unit is not None
        )
        return f"{first} ({other[0]})" if other else first


@dataclass(frozen=True)
class Person:
    """A patient as one source names them. An empty issuer, and None, are not stated."""

    id: str
    issuer: str = ""
    born: date | None = None
    sex: str | None = None


@dataclass(frozen=True)
class Entry:
    person: Person
    observation: Observation


@dataclass(frozen=True)
class Merge:
    """Two IDs that are one patient. `kept` carries the birth date and sex."""

    kept: Person
    gone: Person


def stated_sex(text: str) -> str | None:
    """Other and unknown say nothing that a match or a formula could use."""
    return {"m": "M", "male": "M", "f": "F", "female": "F"}.get(text.casefold())
