"""From a value as a source writes it to a number in the fact's own unit."""

import calendar
import math
import re
from collections.abc import Sized
from datetime import datetime
from typing import cast

from models.clinical.facts import LASTING, Amount, Fact, Grade
from models.clinical.observation import Bound, Reading
from models.tables.numbers import Numbers
from models.tables.words import YES_NO, read_word

POINT = Numbers(".")
# A space joins digits only before a group of three, and not one that starts a unit such as 103/uL.
NUMBER = r"[-+]?[\d.,']*\d(?: \d{3}(?![\d/])(?:[.,]\d+)?)*(?:[eE][-+]?\d+)?"
AMOUNT = re.compile(rf"(?P<bound>[<>]=?|=?)\s*(?P<number>{NUMBER})\s*(?P<unit>.*)")
LONGEST_VALUE = 100


def read_value(fact: Fact, text: str, unit: str = "", numbers: Numbers = POINT) -> Reading:
    """Raises ValueError with words for the user. The unit may also stand behind the number."""
    if len(text) + len(unit) > LONGEST_VALUE:
        raise ValueError(f"the value is longer than {LONGEST_VALUE} characters")
    if isinstance(fact, Amount):
        return _amount(fact, text.strip().replace("≤", "<=").replace("≥", ">="), unit, numbers)
    value: int | None
    if isinstance(fact, Grade):
        grades = {word: n for n, words in enumerate(fact.levels) for word in (str(n), *words.split())}
        number = re.sub(r"(?i)^grade\s*|(?<=\d)[.,]0+$", "", text)
        value = read_word(number, grades, f"a grade from 0 to {len(fact.levels) - 1}")
    else:
        value = read_word(text, YES_NO, "yes or no")
    if value is None:
        raise ValueError("there is no value")
    return Reading(value=value)


def read_or_explain(fact: Fact, text: str, unit: str = "") -> Reading:
    """For a feed, which nobody can ask: what cannot be read is kept with its reason, and never used."""
    try:
        return read_value(fact, text, unit)
    except ValueError as problem:
        return Reading(problem=str(problem))


def denies_several(facts: Sized, reading: Reading) -> bool:
    """A "no" to "cirrhosis with ascites" does not say which of the two is absent."""
    return reading.value == 0 and len(facts) > 1


def vague_time(fact: Fact, year: str, month: str | None) -> tuple[datetime, bool] | None:
    """A year or a month is too vague for a fact that passes. For the others its last day counts."""
    within = int(year), int(month or 12)
    last = datetime(*within, calendar.monthrange(*within)[1]).astimezone()
    return (last, True) if fact.name in LASTING else None


def number_in(text: str) -> str:
    """The number alone, without a bound before it or a unit behind it."""
    return match["number"] if (match := AMOUNT.search(text[:LONGEST_VALUE])) else ""


def _amount(fact: Amount, text: str, unit: str, numbers: Numbers) -> Reading:
    if not (match := AMOUNT.fullmatch(text)):
        raise ValueError(f"'{text}' is not a number")
    stated = [given for given in (unit, match["unit"]) if given] or [""]
    factors = [fact.per_unit(given) for given in stated]
    if None in factors:
        wrong = stated[factors.index(None)]
        known = ", ".join(filter(None, list(fact.units)[:3]))
        raise ValueError(
            f"{f'the unit {wrong!r} is unknown' if wrong else 'the unit is missing'}; use {known}"
        )
    if len(set(factors)) > 1:
        raise ValueError(f"the unit is given as both {' and '.join(stated)}")
    # Rounded, so that 171 umol/L is 10 mg/dL and not a hair under it.
    value = float(f"{numbers.read(match['number']) / cast(float, factors[0]):.6g}")
    low, high = fact.limits
    if math.isnan(value) or not low <= value <= high:
        raise ValueError(
            f"{match['number']} {stated[0]} is not a possible {fact.words}; check it and its unit"
        )
    return Reading(value=value, bound=cast(Bound, match["bound"].lstrip("=")))


def first_readable(readings: list[Reading]) -> Reading:
    """Of several ways in which a source gives one value."""
    unreadable = readings[0] if readings else Reading(problem="there is no value")
    return next((reading for reading in readings if reading.value is not None), unreadable)
