"""What FHIR R4 resources say about a patient."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from dicom_node.clinical.codes import Codes, Coding
from models.clinical.facts import FACTS, LASTING, Amount, Fact, Flag
from models.clinical.observation import CANCELLED, Observation, Person, Reading, stated_sex
from models.clinical.reading import read_or_explain

Json = dict[str, Any]
ORIGIN = "FHIR"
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


def observations_of(resource: Json, codes: Codes) -> Iterator[Observation]:
    is_condition = resource["resourceType"] == "Condition"
    read = _condition if is_condition else _observation
    for fact, reading, times in read(resource, codes.facts(_codings(resource.get("code"))), codes):
        if when := next(filter(None, (_time(text, fact) for text in times if text)), None):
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
    stated = [code for code, _ in _codings(condition.get("verificationStatus"))] or ["confirmed"]
    reading = next(
        (VERDICTS[code] for code in stated if code in VERDICTS), Reading(problem="it is not confirmed")
    )
    times = [
        condition.get("onsetDateTime"),
        condition.get("onsetPeriod", {}).get("start"),
        condition.get("recordedDate"),
    ]
    # To refute "cirrhosis with ascites" does not say which of the two is absent.
    for fact in facts if reading.value != 0 or len(facts) == 1 else ():
        if isinstance(fact, Flag):
            yield fact, reading, times[::-1] if reading.value == 0 else times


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
        void = Reading(problem=CANCELLED if result.get("status") in WITHDRAWN else "it is not final")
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
    readings = [read_or_explain(fact, str(text)) for text in texts if text is not None]
    return next(
        (r for r in readings if r.value is not None),
        readings[0] if readings else Reading(problem="there is no value"),
    )


def _quantity(fact: Fact, quantity: Json) -> Reading:
    units = [quantity[key] for key in ("code", "unit") if key in quantity] or [""]
    unit = next((unit for unit in units if isinstance(fact, Amount) and fact.per_unit(unit)), units[0])
    return read_or_explain(fact, f"{quantity.get('comparator', '')}{quantity.get('value', '')}", unit)


def _codings(concept: Json | None) -> list[Coding]:
    return [(c["code"], c.get("system", "")) for c in (concept or {}).get("coding", []) if "code" in c]


def _time(text: str, fact: Fact) -> tuple[datetime, bool] | None:
    """A year or a month is too vague for a fact that passes. For the others its last day counts."""
    if vague := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
        year, month = int(vague[1]), int(vague[2] or 12)
        last = datetime(year, month, calendar.monthrange(year, month)[1]).astimezone()
        return (last, True) if fact.name in LASTING else None
    return datetime.fromisoformat(text).astimezone(), len(text) == 10
