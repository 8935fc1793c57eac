"""What an ORU^R01 or an ADT message says about a patient."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from analysis.errors import Declined
from dicom_node.clinical.batch import NOT_FINAL, Batch, Withdrawal
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.segments import Segment
from models.clinical.facts import FACTS, Amount, Fact, Flag
from models.clinical.observation import CANCELLED, Entry, Merge, Observation, Person, Reading, stated_sex
from models.clinical.reading import denies_several, first_readable, read_or_explain, vague_time

# HL7 tables 0085 (result status), 0203 (identifier type) and 0003 (event).
CORRECTED, WITHDRAWN = ("C", "A"), ("D", "W", "X")
FINAL = ("F", "B", "V", *CORRECTED)
PRELIMINARY, NOW_FINAL = ("P", "R", "S"), "U"
PATIENT_NUMBERS = ("MR", "PI", "PT", "")
MERGES, ADMISSIONS, ADMISSION_CANCELLED = ("A40", "A34", "A36", "A18", "A47"), ("A01", "A06"), "A11"
MOST_IDS = 20
UPPER_LIMIT = re.compile(r"(?:<=?|[\d.,]*\s*-)\s*([\d.,]+)\s*(.*)")
VAGUE_DATE = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])?")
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
    issued, undated = sent[0].timestamp(), frozenset(reader.undated)
    return Batch(reader.entries, reader.merges, issued, undated, reader.withdrawn, reader.now_final)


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
    admitted: date | None = None
    entries: list[Entry] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    undated: set[str] = field(default_factory=set)
    withdrawn: list[Withdrawal] = field(default_factory=list)
    now_final: list[tuple[Person, str]] = field(default_factory=list)

    def take_evn(self, evn: Segment) -> None:
        self.happened = evn.time(6, 2) or self.happened

    def take_pid(self, pid: Segment) -> None:
        born, sex = pid.day(7), stated_sex(pid.get(8))
        self.people = [Person(number, issuer, born, sex) for issuer, number in _ids(pid, 3).items()]
        self.visit, self.admitted, self.order = pid.get(18), None, None
        # Values stand once, under the first ID, so that erasing or striking them leaves no copy.
        self.merges += [Merge(self.people[0], other) for other in self.people[1:]]

    def take_mrg(self, mrg: Segment) -> None:
        for issuer, number in _ids(mrg, 1).items() if self.event in MERGES else ():
            kept = next((person for person in self.people if person.issuer == issuer), self._person)
            self.merges.append(Merge(kept, Person(number, issuer or kept.issuer)))

    def take_pv1(self, pv1: Segment) -> None:
        self.visit, self.admitted = pv1.get(19) or self.visit, pv1.day(44)
        if self.event in (*ADMISSIONS, ADMISSION_CANCELLED):
            reading = Reading(value=1) if self.event in ADMISSIONS else Reading(problem=CANCELLED)
            when = pv1.time(44) or self.happened
            self._add(FACTS["admission"], reading, when, f"admission {self.visit or when[0].date()}")

    def take_dg1(self, dg1: Segment) -> None:
        """Discharge coding lists a diagnosis again under a later date, so each date stands on its own."""
        codings, action = (
            [(code, system or dg1.get(2)) for code, system in dg1.codings(3)],
            dg1.get(21).upper(),
        )
        for fact in (fact for fact in self.codes.facts(codings) if isinstance(fact, Flag)):
            source = f"diagnosis {self.visit} {codings[0][0]} {fact.name} "
            if action in ("D", "U"):
                self._withdraw(source)
            if action == "D":
                continue
            if vague := VAGUE_DATE.fullmatch(stated := dg1.get(5)):
                if when := vague_time(fact, *vague.groups()):
                    self._add(fact, Reading(value=1), when, source + stated)
            elif dated := dg1.time(5):
                self._add(fact, Reading(value=1), dated, source + stated)
            else:
                stay = "" if self.visit else self.admitted or ""
                self.undated.add(self._add(fact, Reading(value=1), self.happened, f"{source}undated {stay}"))

    def take_obr(self, obr: Segment) -> None:
        self.order = obr
        # Several tests can share one order number.
        if obr.get(25).upper() == "X" and (number := obr.get(3) or obr.get(2)):
            self._withdraw(f"order {number} ", suffix=f" {obr.get(4)}".rstrip())

    def take_obx(self, obx: Segment) -> None:
        status, order = obx.get(11).upper(), self.order
        facts = self.codes.facts(obx.codings(3))
        if not facts:
            return
        when = obx.time(14) or (order and order.time(7)) or (self.happened if self.is_adt else None)
        if not when:
            raise Declined("a result has no time in OBX-14 or OBR-7")
        number = order and (order.get(3) or order.get(2))
        for fact, reading in self._readings(facts, obx):
            if denies_several(facts, reading):
                continue
            if status in WITHDRAWN or (order and order.get(25).upper() == "X"):
                reading = Reading(problem=CANCELLED)
            elif status in PRELIMINARY:  # kept, since status U may follow without the value
                reading = reading.model_copy(update={"problem": reading.problem or NOT_FINAL})
            elif status not in (*FINAL, NOW_FINAL) and (status or not self.is_adt):
                reading = Reading(problem=NOT_FINAL)
            series = f"{f'order {number}' if number else f'visit {self.visit}'} {fact.name} {obx.get(4)} "
            draw = f"{series}{when[0].timestamp():.0f} "
            if status in (*CORRECTED, *WITHDRAWN):
                # It may come under another panel, or mend the time itself.
                self._withdraw(draw)
                if number or self.is_adt:
                    self._withdraw(series, if_sole=True)
            source = draw + (order.get(4) if order else "")
            if status == NOW_FINAL and not (obx.get(5) or obx.get(5, 2)):
                self.now_final.append((self._person, f"{self.origin} {source}"))
            else:
                self._add(fact, reading, when, source)

    def _readings(self, facts: list[Fact], obx: Segment) -> Iterator[tuple[Fact, Reading]]:
        if len(obx.repeats(5)) > 1:
            texts = ["several values"]
        elif obx.get(2).upper() == "SN":  # a comparator and a range belong to the number
            texts = ["".join(obx.get(5, n) for n in range(1, 5))]
        else:  # the value or code, the alternate code, the words
            texts = [obx.get(5, n) for n in (1, 4, 2)]
        for fact in facts:
            if not isinstance(fact, Amount):
                answers = map(self.codes.answer, texts)
                yield fact, first_readable([read_or_explain(fact, answer) for answer in answers])
                continue
            # Senders write 10^9/L without escaping it, which makes two components of it.
            units = obx.get(6), f"{obx.get(6)}^{obx.get(6, 2)}", obx.get(6, 2) or obx.get(6)
            unit = next((unit for unit in units if fact.per_unit(unit)), units[0])
            yield fact, read_or_explain(fact, texts[0], unit)
            if fact.name == "ast" and (limit := UPPER_LIMIT.fullmatch(obx.get(7)[:100])):
                upper = FACTS["ast_upper_limit"]
                yield upper, read_or_explain(upper, " ".join(limit.groups()), unit)

    def _add(self, fact: Fact, reading: Reading, when: When, source: str) -> str:
        """Returns the ref."""
        ref = f"{self.origin} {source}"
        observation = Observation(
            **dict(reading), name=fact.name, time=when[0], whole_day=when[1], origin=self.origin, ref=ref
        )
        self.entries.append(Entry(self._person, observation))
        return ref

    def _withdraw(self, source: str, suffix: str = "", *, if_sole: bool = False) -> None:
        self.withdrawn.append(
            Withdrawal(self._person, f"{self.origin} {source}", suffix=suffix, if_sole=if_sole)
        )

    @property
    def _person(self) -> Person:
        if not self.people:
            raise Declined("a segment about a patient stands before the PID")
        return self.people[0]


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
