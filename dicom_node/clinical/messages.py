"""What an ORU^R01 or an ADT message says about a patient."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from analysis.errors import Declined
from dicom_node.clinical.batch import Batch, Withdrawal
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.segments import Segment
from models.clinical.facts import FACTS, Amount, Fact, Flag
from models.clinical.observation import CANCELLED, Entry, Merge, Observation, Person, Reading, stated_sex
from models.clinical.reading import read_or_explain

# HL7 tables 0085 (result status), 0203 (identifier type) and 0003 (event).
FINAL, WITHDRAWN = ("F", "C", "A", "B"), ("D", "W", "X")
PATIENT_NUMBERS = ("MR", "PI", "PT", "")
MERGES, ADMISSIONS, ADMISSION_CANCELLED = ("A40", "A34", "A18"), ("A01", "A06"), "A11"
MOST_IDS = 20
UPPER_LIMIT = re.compile(r"(?:<=?|[\d.,]*\s*-)\s*([\d.,]+)\s*(.*)")
When = tuple[datetime, bool]


class Unsupported(Declined):
    """A message that is well formed, but not for this listener."""


def read_message(segments: Sequence[Segment], codes: Codes) -> Batch:
    header = segments[0]
    kind, event = header.get(9).upper(), header.get(9, 2).upper()
    if not (kind and header.get(10)):
        raise Declined("MSH-9 and MSH-10 are required")
    if kind != "ADT" and (kind, event) != ("ORU", "R01"):
        raise Unsupported("only ORU R01 and ADT messages are taken")
    if header.get(11).upper() in ("T", "D"):
        raise Unsupported("MSH-11 marks it as training or debugging data")
    if (sent := header.time(7)) is None:
        raise Declined("MSH-7 is required")
    names = {segment.name for segment in segments}
    if missing := {"PID", *["MRG"] * (event in MERGES)} - names:
        raise Declined(f"there is no {min(missing)} segment")
    reader = _Reader(codes, f"HL7 {header.get(3)[:40]}".strip(), event, sent, is_adt=kind == "ADT")
    for segment in segments[1:]:
        if take := getattr(reader, f"take_{segment.name.lower()}", None):
            take(segment)
    return Batch(
        reader.entries, reader.merges, sent[0].timestamp(), frozenset(reader.undated), reader.withdrawn
    )


@dataclass
class _Reader:
    """Goes through the segments in order, since each belongs to the PID and OBR before it."""

    codes: Codes
    origin: str
    event: str
    happened: When
    is_adt: bool
    people: list[Person] = field(default_factory=list)
    visit: str = ""
    order: Segment | None = None
    seen: Counter[str] = field(default_factory=Counter)
    entries: list[Entry] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    undated: set[str] = field(default_factory=set)
    withdrawn: list[Withdrawal] = field(default_factory=list)

    def take_evn(self, evn: Segment) -> None:
        self.happened = evn.time(6, 2) or self.happened

    def take_pid(self, pid: Segment) -> None:
        born, sex = pid.day(7), stated_sex(pid.get(8))
        self.people = [Person(number, issuer, born, sex) for issuer, number in _ids(pid, 3).items()]
        self.visit, self.order, self.seen = pid.get(18), None, Counter()

    def take_mrg(self, mrg: Segment) -> None:
        if self.event in MERGES:
            for issuer, number in _ids(mrg, 1).items():
                kept = next((person for person in self._people() if person.issuer == issuer), self.people[0])
                self.merges.append(Merge(kept, Person(number, issuer or kept.issuer)))

    def take_pv1(self, pv1: Segment) -> None:
        self.visit = pv1.get(19) or self.visit
        if self.event in (*ADMISSIONS, ADMISSION_CANCELLED):
            reading = Reading(value=1) if self.event in ADMISSIONS else Reading(problem=CANCELLED)
            admitted = pv1.time(44) or self.happened
            self._add(FACTS["admission"], reading, admitted, f"visit {self.visit or admitted[0].date()}")

    def take_dg1(self, dg1: Segment) -> None:
        codings = [(code, system or dg1.get(2)) for code, system in dg1.codings(3)]
        for fact in (fact for fact in self.codes.facts(codings) if isinstance(fact, Flag)):
            dated = dg1.time(5)
            episode = self.visit or (dated[0].date() if dated else "")
            reading = Reading(problem=CANCELLED) if dg1.get(21).upper() == "D" else Reading(value=1)
            ref = self._add(fact, reading, dated or self.happened, f"diagnosis {episode} {codings[0][0]}")
            self.undated |= set() if dated else {ref}

    def take_obr(self, obr: Segment) -> None:
        self.order = obr
        if obr.get(25).upper() == "X" and (number := obr.get(3) or obr.get(2)):
            self.withdrawn += [Withdrawal(p, f"{self.origin} order {number} ") for p in self._people()]

    def take_obx(self, obx: Segment) -> None:
        status, order = obx.get(11).upper(), self.order
        facts = self.codes.facts(obx.codings(3))
        if not facts or (status == "U" and not obx.get(5)):  # U only says that the result is now final
            return
        dated = obx.time(14) or (order and order.time(7))
        if not (dated or self.is_adt):
            raise Declined("a result has no time in OBX-14 or OBR-7")
        when = dated or self.happened
        number = order and (order.get(3) or order.get(2))
        source = (
            f"order {number}"
            if number
            else f"result {when[0].timestamp():.0f}"
            if dated
            else f"visit {self.visit}"
        )
        for fact, reading in self._readings(facts, obx):
            if status in WITHDRAWN or (order and order.get(25).upper() == "X"):
                reading = Reading(problem=CANCELLED)
            elif status not in (*FINAL, "U") and (status or not self.is_adt):
                reading = Reading(problem="it is not final")
            ref = self._add(fact, reading, when, f"{source} {obx.get(4)}", counted=True)
            self.undated |= set() if dated else {ref}

    def _readings(self, facts: list[Fact], obx: Segment) -> Iterator[tuple[Fact, Reading]]:
        for fact in facts:
            if not isinstance(fact, Amount):
                answers = [self.codes.answer(obx.get(5, n)) for n in (1, 4, 2)]
                yield fact, _first_readable([read_or_explain(fact, answer) for answer in answers])
                continue
            # Senders write 10^9/L without escaping it, which makes two components of it.
            units = obx.get(6), f"{obx.get(6)}^{obx.get(6, 2)}", obx.get(6, 2) or obx.get(6)
            unit = next((unit for unit in units if fact.per_unit(unit)), units[0])
            parts = range(1, 5) if obx.get(2).upper() == "SN" else [1]
            text = "".join(obx.get(5, n) for n in parts) if len(obx.repeats(5)) < 2 else "several values"
            yield fact, read_or_explain(fact, text, unit)
            if fact.name == "ast" and (limit := UPPER_LIMIT.fullmatch(obx.get(7)[:100])):
                upper = FACTS["ast_upper_limit"]
                yield upper, read_or_explain(upper, " ".join(limit.groups()), unit)

    def _add(self, fact: Fact, reading: Reading, when: When, source: str, *, counted: bool = False) -> str:
        """Returns the ref. `counted` tells apart the results of one order that differ only by their place."""
        ref = f"{self.origin} {source} {fact.name}"
        self.seen[ref] += counted
        ref += f" {self.seen[ref]}" * (self.seen[ref] > 1)
        observation = Observation(
            **dict(reading), name=fact.name, time=when[0], whole_day=when[1], origin=self.origin, ref=ref
        )
        self.entries += [Entry(person, observation) for person in self._people()]
        return ref

    def _people(self) -> list[Person]:
        if not self.people:
            raise Declined("a segment about a patient stands before the PID")
        return self.people


def _first_readable(readings: list[Reading]) -> Reading:
    return next((reading for reading in readings if reading.value is not None), readings[0])


def _ids(segment: Segment, field: int) -> dict[str, str]:
    """The patient's number at each issuer. Account, insurance and other numbers could be someone else's ID."""
    found: dict[str, str] = {}
    for wanted in PATIENT_NUMBERS:
        for n in segment.repeats(field)[:MOST_IDS]:
            if (number := segment.get(field, repeat=n)) and segment.get(field, 5, repeat=n).upper() == wanted:
                issuer = segment.get(field, 4, repeat=n) or segment.get(field, 4, repeat=n, part=2)
                found.setdefault(issuer, number)
    if not found:
        raise Declined(f"{segment.name}-{field} has no ID of type MR, PI or PT, or without a type")
    return found
