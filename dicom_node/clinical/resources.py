"""What FHIR R4 resources say about a patient."""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any

from dicom_node.clinical.batch import NOT_FINAL
from dicom_node.clinical.codes import Codes, Coding
from models.clinical.facts import FACTS, LASTING, Amount, Fact, Flag, Memory
from models.clinical.observation import CANCELLED, Observation, Person, Reading, stated_sex
from models.clinical.reading import denies_several, first_readable, read_or_explain, vague_time

Json = dict[str, Any]
ORIGIN = "FHIR"
CONDITION, OVER = f"{ORIGIN} Condition/", {"inactive", "remission", "resolved"}
FINAL, WITHDRAWN = ("final", "amended", "corrected"), ("cancelled", "entered-in-error")
VERDICTS = {
    "confirmed": Reading(value=1),
    "refuted": Reading(value=0),
    "entered-in-error": Reading(problem=CANCELLED),
}


def person_of(patient: Json, number: str) -> Person:
    """The server is asked under the site's own identifier system, which is what an empty issuer stands for."""
    born = patient.get("birthDate", "")
    return Person(
        number,
        "",
        date.fromisoformat(born) if len(born) == 10 else None,
        stated_sex(patient.get("gender", "")),
    )


def observations_in(resources: Iterable[Json], codes: Codes) -> list[Observation]:
    found = [(one, set(_codings(r.get("code")))) for r in resources for one in _observations(r, codes)]
    diagnosed = [(one, codings) for one, codings in found if one.ref.startswith(CONDITION) and one.value]

    def rules_out_one_kind(refuted: Observation, its_codings: set[Coding]) -> bool:
        """Such as primary liver cancer beside confirmed metastases, which is no "no" to the fact."""
        reach = math.inf if refuted.name in LASTING else FACTS[refuted.name].window.before
        return refuted.name == "mass" or any(
            one.name == refuted.name
            and not codings & its_codings
            and abs(one.days_after(refuted.time)) <= reach
            for one, codings in diagnosed
        )

    return [
        one
        for one, codings in found
        if not (one.ref.startswith(CONDITION) and one.value == 0 and rules_out_one_kind(one, codings))
    ]


def _observations(resource: Json, codes: Codes) -> Iterator[Observation]:
    read = _condition if resource["resourceType"] == "Condition" else _observation
    facts = codes.facts(_codings(resource.get("code")))
    # Such an extension may turn the meaning round, and a focus is somebody or something beside the patient.
    is_plain = not (resource.get("modifierExtension") or resource.get("focus"))
    for fact, stated, times in read(resource, facts, codes):
        reading = stated if is_plain else Reading(problem="a modifier extension or focus changes its meaning")
        when = next(filter(None, (_time(text, fact) for text in times if text)), None)
        if when and not denies_several(facts, reading):
            yield Observation(
                **dict(reading),
                name=fact.name,
                time=when[0],
                whole_day=when[1],
                origin=ORIGIN,
                ref=f"{ORIGIN} {resource['resourceType']}/{resource['id']} {fact.name}",
            )


def _condition(
    condition: Json, facts: list[Fact], _: Codes
) -> Iterator[tuple[Fact, Reading, list[str | None]]]:
    verdict = condition.get("verificationStatus")
    stated = [code for code, _ in _codings(verdict)] if verdict else ["confirmed"]
    reading = next(
        (VERDICTS[code] for code in stated if code in VERDICTS), Reading(problem="it is not confirmed")
    )
    onsets = [condition.get("onsetDateTime"), condition.get("onsetPeriod", {}).get("start")]
    recorded, course = (
        condition.get("recordedDate"),
        {code for code, _ in _codings(condition.get("clinicalStatus"))},
    )
    is_over = bool(course & OVER) or any(key.startswith("abatement") for key in condition)
    for fact in (fact for fact in facts if isinstance(fact, Flag)):
        if reading.value == 0:
            yield fact, reading, [recorded, *onsets]
        elif fact.memory is Memory.PASSES:  # a history is recorded on the day that it is taken
            is_new = not (is_over or any(key.startswith("onset") for key in condition))
            yield fact, reading, [recorded] if is_new else onsets
        else:
            ended = is_over and fact.memory is Memory.LASTS
            yield fact, Reading(problem="it has ended") if ended else reading, [*onsets, recorded]


def _observation(
    result: Json, facts: list[Fact], codes: Codes
) -> Iterator[tuple[Fact, Reading, list[str | None]]]:
    times = [
        result.get("effectiveDateTime"),
        result.get("effectiveInstant"),
        result.get("effectivePeriod", {}).get("start"),
    ]
    void = None
    if result.get("status") not in FINAL:
        void = Reading(problem=CANCELLED if result.get("status") in WITHDRAWN else NOT_FINAL)
    for fact in facts:
        yield fact, void or _value(fact, result, codes), times
        ranges = result.get("referenceRange", [])
        if fact.name == "ast" and len(ranges) == 1 and "high" in ranges[0]:
            upper = FACTS["ast_upper_limit"]
            units = {
                key: value
                for key, value in result.get("valueQuantity", {}).items()
                if key in ("code", "unit")
            }
            high = ranges[0]["high"]
            yield upper, void or _quantity(upper, high if high.keys() & units.keys() else units | high), times


def _value(fact: Fact, result: Json, codes: Codes) -> Reading:
    if "valueQuantity" in result:
        return _quantity(fact, result["valueQuantity"])
    concept = result.get("valueCodeableConcept", {})
    texts = [codes.answer(code) for code, _ in _codings(concept)] + [concept.get("text")]
    texts += [result.get(f"value{kind}") for kind in ("Boolean", "Integer", "String")]
    return first_readable([read_or_explain(fact, str(text)) for text in texts if text is not None])


def _quantity(fact: Fact, quantity: Json) -> Reading:
    units = [quantity[key] for key in ("code", "unit") if key in quantity] or [""]
    unit = next((unit for unit in units if isinstance(fact, Amount) and fact.per_unit(unit)), units[0])
    return read_or_explain(fact, f"{quantity.get('comparator', '')}{quantity.get('value', '')}", unit)


def _codings(concept: Json | None) -> list[Coding]:
    return [(c["code"], c.get("system", "")) for c in (concept or {}).get("coding", []) if "code" in c]


def _time(text: str, fact: Fact) -> tuple[datetime, bool] | None:
    if vague := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
        return vague_time(fact, *vague.groups())
    return datetime.fromisoformat(text).astimezone(), len(text) == 10
