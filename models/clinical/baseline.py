"""What held for a patient at the time of a scan: for each fact, the nearest value inside its window."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product
from typing import TypeVar

from models.clinical.facts import FACTS, Amount, Flag, Grade, Memory, Window
from models.clinical.observation import Observation

T = TypeVar("T")
CLINICAL_INPUTS = frozenset({"age", "male", *FACTS})
FOLLOWS_FROM = {"cirrhosis": "chronic_liver_disease", "hcc": "mass"}
GRADES = [fact for fact in FACTS.values() if isinstance(fact, Grade)]


@dataclass(frozen=True)
class Baseline:
    scanned: datetime | None = None
    age: int | None = None
    sex: str | None = None
    values: Mapping[str, Observation] = field(default_factory=dict)

    def flag(self, name: str) -> bool | None:
        return bool(self.values[name].value) if name in self.values else None

    def number(self, name: str) -> float | None:
        """One of `CLINICAL_INPUTS`, for a trained model. A value such as "<2" counts as 2, as it did in training."""
        if name in self.values:
            return self.values[name].value
        return {"age": self.age, "male": float(self.sex == "M") if self.sex else None}.get(name)

    def settled(self, formula: Callable[..., T], *names: str) -> T | None:
        """The formula's result, if its inputs are known well enough for there to be only one.

        A bilirubin of "<0.2" gives one MELD, since that counts anything under 1 as 1, but no ALBI.
        """
        if not self.values.keys() >= set(names):
            return None
        first, *others = (formula(*corner) for corner in product(*(_ends(self.values[n]) for n in names)))
        return first if all(other == first for other in others) else None


def _ends(observation: Observation) -> tuple[float, ...]:
    fact, value, bound = FACTS[observation.name], observation.value or 0, observation.bound
    if not (bound and isinstance(fact, Amount)):
        return (value,)
    far = fact.limits[bound.startswith(">")]
    return far, value if bound.endswith("=") else math.nextafter(value, far)


def values_at(
    scanned: datetime, observations: Sequence[Observation], windows: Mapping[str, Window]
) -> dict[str, Observation]:
    """`observations` are in order of arrival; of two that are equally near, the later arrival counts."""

    def rank(observation: Observation) -> tuple[bool, float]:
        settles = _memory(observation) is Memory.HISTORY
        return not settles, abs(observation.days_after(scanned))

    chosen: dict[str, Observation] = {}
    for observation in _with_implied(o for o in observations if o.value is not None):
        name, days = observation.name, observation.days_after(scanned)
        window, memory = windows.get(name, FACTS[name].window), _memory(observation)
        recent = days >= -window.before or memory is not Memory.PASSES
        in_time = days <= (0 if memory is Memory.HISTORY else window.after)
        if recent and in_time and (name not in chosen or rank(observation) <= rank(chosen[name])):
            chosen[name] = observation
    for grade in GRADES:  # "none" is outdated by a "yes" that came without a grade
        none, present = chosen.get(grade.name), chosen.get(grade.flag)
        if none and not none.value and present and present.value and rank(present)[1] <= rank(none)[1]:
            del chosen[grade.name]
    return chosen


def _memory(observation: Observation) -> Memory:
    fact = FACTS[observation.name]
    return fact.memory if isinstance(fact, Flag) and observation.value else Memory.PASSES


def _with_implied(observations: Iterable[Observation]) -> Iterator[Observation]:
    for observation in observations:
        yield observation
        if observation.value and observation.name in FOLLOWS_FROM:
            yield observation.model_copy(update={"name": FOLLOWS_FROM[observation.name]})
        for grade in GRADES:
            if observation.name == grade.flag and not observation.value:
                yield observation.model_copy(update={"name": grade.name})
            elif observation.name == grade.name:
                flag = observation.model_copy(
                    update={"name": grade.flag, "value": min(observation.value or 0, 1.0)}
                )
                # No HE today does not say that there never was any.
                if flag.value or FACTS[grade.flag].memory is Memory.PASSES:  # type: ignore[attr-defined]
                    yield flag
