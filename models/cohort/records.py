"""The clinical columns, which a cohort sheet and a feature table share."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from analysis.errors import SetupError
from models.clinical.facts import FACTS
from models.cohort.values import ENDINGS, SEXES, YES_NO, Ending, read_id, read_word
from models.recipes.recipe import Recipe
from models.tables.numbers import Numbers
from models.tables.sheet import Sheet, key

T = TypeVar("T")

NAMES = {
    "patient_id": "patient_id patientid patient id mrn subject subject_id patient_no patient_number",
    "accession": "accession accession_number accessionnumber accession_no acc acc_no",
    "study_uid": "study_uid study_instance_uid studyinstanceuid studyuid",
    "centre": "centre center site hospital",
    "ended": "ended end follow_up_ended followup_ended how_ended how_it_ended end_reason end_of_follow_up",
    "death": "death died dead deceased",
    "transplant": "transplant transplanted liver_transplant",
    "age": "age age_years",
    "sex": "sex gender",
    "corrected_masks": "corrected_masks corrected_mask masks mask",
}
# 24 months and 2 years both count as 730 days, and so do 104 weeks.
SLACK_DAYS = 2
DAYS_PER = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
FOLLOW_UP = r"(^|_)(follow_?up|fu)(_|$)|^(time|(time_)?(day|week|month|year)s)(_to_({})(_.*)?)?$"


@dataclass(frozen=True)
class ColumnNames:
    """Columns that the user has named, where the usual names do not fit."""

    outcome: str | None = None
    time: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class Record:
    """One row. An empty string and None are unknown."""

    line: int
    patient_id: str
    accession: str
    study_uid: str
    centre: str
    outcome: bool | None
    days: float | None
    ended: Ending | None
    age: float | None
    sex: str | None
    flags: dict[str, bool | None]
    corrected_masks: str


def outcome_names(recipe: Recipe, named: ColumnNames) -> list[str]:
    usual = ["outcome", recipe.name, recipe.outcome, "target", "event"]
    return [key(name) for name in ([named.outcome] if named.outcome else usual)]


@dataclass
class RecordReader:
    """`columns` says which column serves which purpose; `problems` collects all that is wrong."""

    sheet: Sheet
    recipe: Recipe
    named: ColumnNames
    columns: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        names = {purpose: listed.split() for purpose, listed in NAMES.items()}
        names |= {flag: [flag, *FACTS[flag].aliases.split()] for flag in self.recipe.flags}
        names["outcome"] = outcome_names(self.recipe, self.named)
        for purpose, given in (("patient_id", self.named.id), ("follow_up", self.named.time)):
            if given:
                if self.sheet.find(given) is None:
                    raise SetupError(f"{self.sheet.path} has no column {given}")
                names[purpose] = [given]
        self.columns = {use: found for use, n in names.items() if (found := self.sheet.find(*n)) is not None}
        outcomes = [
            self.sheet.columns[i] for name in names["outcome"] if (i := self.sheet.find(name)) is not None
        ]
        if len(outcomes) > 1:
            self.problems.append(f"the outcome could be {' or '.join(outcomes)}; name one with --outcome")
        if not self.named.time:
            follow_up = re.compile(FOLLOW_UP.format("|".join(outcome_names(self.recipe, ColumnNames()))))
            rest = (i for i in range(len(self.sheet.columns)) if i not in self.columns.values())
            times = [i for i in rest if follow_up.search(key(self.sheet.columns[i])) and not self._is_date(i)]
            if len(times) > 1:
                listed = " or ".join(self.sheet.columns[i] for i in times)
                self.problems.append(f"the length of follow-up could be {listed}; name one with --time")
            self.columns |= {"follow_up": times[0]} if times else {}

    @property
    def account(self) -> str:
        """What each column was taken for, for the user to check."""
        names = {use: self.sheet.columns[i] for use, i in self.columns.items()}
        return f"Columns used: {', '.join(name if name == use else f'{name} as {use}' for use, name in names.items())}."

    def read(self) -> list[Record]:
        numbers = Numbers.of(
            self.sheet, [self.columns[use] for use in ("follow_up", "age") if use in self.columns]
        )
        unit = self._days_per_unit()
        endings = ENDINGS | dict.fromkeys(map(key, (self.recipe.name, self.recipe.outcome)), Ending.EVENT)
        ending_words = f"one of {self.recipe.abbreviation}, death, transplant, lost or complete"

        def amount(cell: str, most: float) -> float | None:
            value = numbers.read(cell)
            if value < 0 or value > most:
                raise ValueError(f"{cell} is not between 0 and {most:.0f}")
            return None if math.isnan(value) else value

        def yes_no(cell: str) -> bool | None:
            return read_word(cell, YES_NO, "yes or no")

        records = []
        for row, line in enumerate(self.sheet.lines):
            before = len(self.problems)
            time = self._cell(row, "follow_up", lambda cell: amount(cell, 100 * 365 / unit))
            texts = ("patient_id", "accession", "study_uid", "centre", "corrected_masks")
            ended = self._cell(row, "ended", lambda cell: read_word(cell, endings, ending_words))
            marked = {use: self._cell(row, use, yes_no) for use in (Ending.TRANSPLANT, Ending.DEATH)}
            if ended is None and any(value is not None for value in marked.values()):
                ended = next((ending for ending, value in marked.items() if value), Ending.COMPLETE)
            record = Record(
                line=line,
                outcome=self._cell(row, "outcome", yes_no),
                days=None if time is None else time * unit,
                ended=ended,
                age=self._cell(row, "age", lambda cell: amount(cell, 130)),
                sex=self._cell(row, "sex", lambda cell: read_word(cell, SEXES, "M or F")),
                flags={flag: self._cell(row, flag, yes_no) for flag in self.recipe.flags},
                **{use: self._cell(row, use, read_id) or "" for use in texts},
            )
            if len(self.problems) == before:
                self._check(row, record)
            records.append(record)
        return records

    def _cell(self, row: int, use: str, parse: Callable[[str], T]) -> T | None:
        if use not in self.columns:
            return None
        try:
            return parse(self.sheet.rows[row][self.columns[use]])
        except ValueError as error:
            self.problems.append(f"{self.sheet.where(row, self.columns[use])}: {error}")
            return None

    def _is_date(self, column: int) -> bool:
        return "date" in key(self.sheet.columns[column]).split("_")

    def _days_per_unit(self) -> float:
        if "follow_up" not in self.columns:
            return 1
        name = self.sheet.columns[self.columns["follow_up"]]
        units = [days for unit, days in DAYS_PER.items() if re.search(rf"(^|_){unit}s?(_|$)", key(name))]
        if len(units) != 1:
            self.problems.append(
                f"column {name} does not say its unit; call it follow_up_days or follow_up_months"
            )
        return units[0] if units else 1

    def _check(self, row: int, record: Record) -> None:
        if record.ended is Ending.EVENT and record.outcome is False:
            self.problems.append(
                f"{self.sheet.where(row, self.columns['ended'])}: ended by {self.recipe.abbreviation}, "
                "but the outcome is no"
            )
        if "follow_up" not in self.columns:
            if record.ended is Ending.LOST:
                self.problems.append(
                    f"row {record.line}: a patient who was lost needs a column follow_up_days"
                )
            return
        where, name = self.sheet.where(row, self.columns["follow_up"]), self.recipe.abbreviation
        horizon = self.recipe.horizon_days
        if record.days is None:
            if record.outcome is not None or record.ended in (Ending.LOST, Ending.EVENT):
                self.problems.append(f"{where}: the length of follow-up is needed")
        elif record.outcome and record.days > horizon + SLACK_DAYS and record.ended is not Ending.EVENT:
            self.problems.append(
                f"{where}: {name} occurred, but this is past the horizon; give the time to {name}, and if that "
                f"is what it is, write {name} in a column `ended`"
            )
        elif record.outcome is False and record.days < horizon - SLACK_DAYS and record.ended is None:
            self.problems.append(
                f"{where}: follow-up was short; say in a column `ended` if by death, transplant or lost"
            )
