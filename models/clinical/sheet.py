"""A clinical sheet: a row for each value (`patient_id,date,name,value,unit`), or a column for each name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from models.clinical.facts import Amount, Fact, fact_named
from models.clinical.observation import CANCELLED, Entry, Observation, Person, Reading, stated_sex
from models.clinical.reading import number_in, read_value
from models.clinical.titles import Lookup, titled
from models.tables.dates import Dates
from models.tables.numbers import Numbers, is_blank
from models.tables.sheet import Sheet, key, read_sheet
from models.tables.words import PATIENT_TITLES, SEX_TITLES, SEXES, read_id, read_word

T = TypeVar("T")
COLUMNS = {
    "patient": PATIENT_TITLES,
    "date": "date datetime date_time collected collection_date observation_date",
    "time": "time time_of_day",
    "name": "test analyte parameter name code",
    "value": "value result",
    "unit": "unit units",
    "status": "status result_status",
    "specimen": "specimen material sample_type",
    "issuer": "issuer issuer_of_patient_id",
    "born": "birth_date date_of_birth birthdate dob born",
    "sex": SEX_TITLES,
}
BLOOD = re.compile(r"(?i)blood|serum|plasma|^(ser|plas|bld)$")
VOID = Reading(problem=CANCELLED)
STATUSES: dict[str, Reading | None] = {
    **dict.fromkeys("f final c corrected amended verified validated".split()),
    **dict.fromkeys("d w x cancelled canceled deleted entered_in_error".split(), VOID),
    **dict.fromkeys("p preliminary pending".split(), Reading(problem="it is not final")),
}


@dataclass(frozen=True)
class ClinicalSheet:
    """`ignored` lists the columns or names that are no fact that Hepanode knows."""

    entries: list[Entry]
    ignored: list[str]


@dataclass(frozen=True)
class Cell:
    fact: Fact
    row: int
    column: int
    unit: str


def read_clinical_sheet(path: Path, origin: str, lookup: Lookup = fact_named) -> ClinicalSheet:
    """Raises Declined with all the problems of the sheet together."""
    needed = [set(COLUMNS[use].split()) for use in ("patient", "date")]
    sheet = read_sheet(
        path, lambda keys: all(keys & names for names in needed), "a patient_id and a date column"
    )
    found = {
        use: (sheet.find_only if use in ("patient", "date") else sheet.find)(*names.split())
        for use, names in COLUMNS.items()
    }
    columns = {use: index for use, index in found.items() if index is not None}
    ignored: dict[str, None] = {}
    layout = _by_row if {"name", "value"} <= columns.keys() else _by_column
    cells = [
        c for c in layout(sheet, columns, cache(lookup), ignored) if not is_blank(sheet.rows[c.row][c.column])
    ]
    specimens = sheet.cells(columns.get("specimen"))
    elsewhere = {s for s in set(specimens) if not (is_blank(s) or BLOOD.search(s))}
    ignored |= dict.fromkeys(f"values from {specimen}" for specimen in sorted(elsewhere))
    cells = [c for c in cells if specimens[c.row] not in elsewhere or not isinstance(c.fact, Amount)]
    sheet.refuse(["it holds no value that Hepanode knows, such as bilirubin or ascites"] * (not cells))

    amounts = [number_in(sheet.rows[c.row][c.column]) for c in cells if isinstance(c.fact, Amount)]
    numbers = Numbers.among(amounts, sheet.separator)
    rows, problems = _Rows(sheet, columns), dict[str, None]()
    entries: dict[tuple[str, str, str], Entry] = {}
    for cell in cells:
        try:
            person, (time, whole_day) = rows.person(cell.row), rows.time(cell.row)
            reading = rows.voided(cell.row) or rows.read(
                cell.row, cell.column, partial(_reading, cell, numbers)
            )
        except ValueError as problem:
            problems[str(problem)] = None
            continue
        ref = f"sheet {cell.fact.name} {time.timestamp():.0f}"
        observation = Observation(
            **dict(reading), name=cell.fact.name, time=time, whole_day=whole_day, origin=origin, ref=ref
        )
        if (
            entries.setdefault((person.id, person.issuer, ref), Entry(person, observation)).observation
            != observation
        ):
            again = f"a second, different {cell.fact.words} of that patient and date; add the time of day"
            problems[f"{sheet.where(cell.row, cell.column)}: {again}"] = None
    sheet.refuse(list(problems))
    return ClinicalSheet(list(entries.values()), list(ignored))


def _reading(cell: Cell, numbers: Numbers, text: str) -> Reading:
    if key(text) in (CANCELLED, "canceled"):
        return VOID
    return read_value(cell.fact, text, "" if is_blank(cell.unit) else cell.unit, numbers)


def _clock(cell: str) -> str:
    if not re.fullmatch(r"(?i)\d\d?(:\d\d){1,2}(\.\d+)? ?([ap]m)?", cell):
        raise ValueError(f"'{cell}' is not a time of day; write it as 08:30")
    return cell


def _sex(cell: str) -> str | None:
    return stated_sex(read_word(cell, SEXES | {"u": "O"}, "M or F") or "")


def _by_row(
    sheet: Sheet, columns: dict[str, int], lookup: Lookup, ignored: dict[str, None]
) -> Iterator[Cell]:
    ignored |= dict.fromkeys(
        title for index, title in enumerate(sheet.columns) if index not in columns.values()
    )
    for row, (name, unit) in enumerate(
        zip(*(sheet.cells(columns.get(c)) for c in ("name", "unit")), strict=True)
    ):
        if fact := lookup(name):
            yield Cell(fact, row, columns["value"], unit)
        elif name:
            ignored[name] = None


def _by_column(
    sheet: Sheet, columns: dict[str, int], lookup: Lookup, ignored: dict[str, None]
) -> Iterator[Cell]:
    taken = set(columns.values())
    for column, title in enumerate(sheet.columns):
        if column not in taken and (found := titled(title, lookup)):
            (fact, unit), beside = found, sheet.find(f"{title} unit", f"{title} units")
            taken |= {column, beside} if beside is not None else {column}
            yield from (Cell(fact, row, column, own or unit) for row, own in enumerate(sheet.cells(beside)))
    ignored |= dict.fromkeys(title for column, title in enumerate(sheet.columns) if column not in taken)


class _Rows:
    """Reads whose a row is and when. A ValueError says where the trouble is."""

    def __init__(self, sheet: Sheet, columns: dict[str, int]) -> None:
        self._sheet, self._columns = sheet, columns
        dates = Dates.of(cell for use in ("date", "born") for cell in sheet.cells(columns.get(use)))
        self._date, self.person = cache(dates.read), cache(self._person)

    def read(self, row: int, column: int, parse: Callable[[str], T]) -> T:
        try:
            return parse(self._sheet.rows[row][column])
        except ValueError as error:
            raise ValueError(f"{self._sheet.where(row, column)}: {error}") from error

    def voided(self, row: int) -> Reading | None:
        return self._optional(
            row, "status", lambda cell: read_word(cell, STATUSES, "final, preliminary or cancelled")
        )

    def time(self, row: int) -> tuple[datetime, bool]:
        clock = self._optional(row, "time", _clock)
        return self.read(
            row,
            self._columns["date"],
            lambda day: self._date(f"{day.removesuffix(' 00:00:00')} {clock}" if clock else day),
        )

    def _person(self, row: int) -> Person:
        if not (number := self.read(row, self._columns["patient"], read_id)):
            raise ValueError(
                f"{self._sheet.where(row, self._columns['patient'])}: the patient's ID is needed"
            )
        return Person(
            number,
            self._optional(row, "issuer", read_id) or "",
            self._optional(row, "born", self._birthday),
            self._optional(row, "sex", _sex),
        )

    def _birthday(self, cell: str) -> date:
        if not re.search(r"\d{4}", cell):
            raise ValueError(f"'{cell}' does not say the century")
        return self._date(cell)[0].date()

    def _optional(self, row: int, use: str, parse: Callable[[str], T]) -> T | None:
        column = self._columns.get(use)
        return (
            None
            if column is None or is_blank(self._sheet.rows[row][column])
            else self.read(row, column, parse)
        )
