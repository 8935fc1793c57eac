"""Checking a model's population criteria, which are plain words, against what is known."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from models.clinical.baseline import Baseline
from models.clinical.facts import Amount, Flag, fact_named
from models.clinical.reading import read_or_explain
from models.clinical.scores import ADULT_YEARS, estimated_gfr

ADULT, PREPARED = "adult", "fasted and given water"
ADMITTED = re.compile(r"scanned within (?:a week|(\d{1,2}) days) of admission")
COMPARISONS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le, "below": operator.lt}
COMPARISON = re.compile(rf"(.+) ({'|'.join(COMPARISONS)}) (.+)", re.IGNORECASE)


class Criterion(StrEnum):
    MET = "met"
    NOT_MET = "not met"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Check:
    """`fact` names the value that decided it."""

    state: Criterion
    fact: str | None = None


def check(criterion: str, known: Baseline) -> Check:
    """Understands "cirrhosis", "no HE so far" and "INR at least 1.5". Other words are always unknown."""
    if criterion == ADULT:
        return _verdict(None if known.age is None else known.age >= ADULT_YEARS, None)
    if (limit := ADMITTED.fullmatch(criterion)) and known.scanned and known.flag("admission"):
        return _verdict(
            abs(known.values["admission"].days_after(known.scanned)) <= int(limit[1] or 7), "admission"
        )
    if comparison := COMPARISON.fullmatch(criterion):
        return _compare(*comparison.groups(), known=known)
    if (fact := _flag_of(criterion)) is None or (present := known.flag(fact.name)) is None:
        return Check(Criterion.UNKNOWN)
    return _verdict(present != _excludes(criterion), fact.name)


def facts_in(criteria: Iterable[str]) -> set[str]:
    """The yes-or-no facts that these criteria ask about."""
    return {fact.name for criterion in criteria if (fact := _flag_of(criterion))}


def _flag_of(criterion: str) -> Flag | None:
    fact = fact_named(criterion[3:] if _excludes(criterion) else criterion)
    return fact if isinstance(fact, Flag) else None


def defines_population(criterion: str) -> bool:
    """All of these must be met for data to confirm an indication. The others need only not be contradicted."""
    return not (_excludes(criterion) or criterion in (ADULT, PREPARED) or ADMITTED.fullmatch(criterion))


def _excludes(criterion: str) -> bool:
    return criterion.lower().startswith("no ")


def _compare(name: str, how: str, amount: str, *, known: Baseline) -> Check:
    fact, holds = fact_named(name), COMPARISONS[how.lower()]
    if not isinstance(fact, Amount):
        return Check(Criterion.UNKNOWN)
    limit = read_or_explain(fact, amount, "" if fact.also_shown else fact.unit).value
    if limit is None:
        return Check(Criterion.UNKNOWN)
    # The report's own eGFR goes before the laboratory's, whose formula is not known.
    if fact.name == "egfr" and "creatinine" in known.values and (gfr := estimated_gfr(known)):
        return _verdict(known.settled(lambda value: holds(gfr(value), limit), "creatinine"), "creatinine")
    return _verdict(known.settled(lambda value: holds(value, limit), fact.name), fact.name)


def _verdict(met: bool | None, fact: str | None) -> Check:
    return (
        Check(Criterion.UNKNOWN) if met is None else Check(Criterion.MET if met else Criterion.NOT_MET, fact)
    )
