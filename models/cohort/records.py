"""The clinical columns, which a cohort sheet and a feature table share."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from analysis.errors import SetupError
from models.clinical.facts import FACTS, Amount
from models.clinical.reading import number_in, read_value
from models.clinical.titles import titled
from models.cohort.values import ENDINGS, SEXES, YES_NO, Ending, read_id, read_word
from models.recipes.recipe import Recipe, Target
from models.tables.numbers import Numbers, is_blank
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
# A longer follow-up can only be in days.
MOST_WEEKS = 2000
DAYS_PER = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
NO_TIME = "survival needs a column follow_up_days; or name the time's column with --time"
FOLLOW_UP = r"(^|_)(follow_?up|fu)(_|$)|^(time|(time_)?(day|week|month|year)s)(_to_({})(_.*)?)?$"


@dataclass(frozen=True)
class ColumnNames:
    """Columns that the user has named, where the usual names do not fit."""

    outcome: str | None = None
    time: str | None = None
    id: str | None = None
    # The one value of the outcome's column that means the event, where there are more than yes and no.
    event: str | None = None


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
    stage: int | None = None
    # The clinical amounts that are known, each in its fact's first unit.
    amounts: dict[str, float] = field(default_factory=dict)


def outcome_names(recipe: Recipe, named: ColumnNames) -> list[str]:
    usual = ["outcome", recipe.name, recipe.outcome, *recipe.outcome_columns, "target", "event"]
    return list(dict.fromkeys(map(key, [named.outcome] if named.outcome else usual)))


@dataclass
class RecordReader:
    """`columns` says which column serves which purpose; `problems` collects all that is wrong.

    Without `strict_units`, a column such as `bili` that states no unit is left alone, to serve as a feature.
    """

    sheet: Sheet
    recipe: Recipe
    named: ColumnNames
    strict_units: bool = True
    columns: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = {purpose: listed.split() for purpose, listed in NAMES.items()}
        names |= {flag: [flag, *FACTS[flag].aliases.split()] for flag in self.recipe.flags}
        if self.recipe.horizon_days is None:  # death is then the outcome itself, or beside the point
            del names["death"]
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
        self._find_amounts()
        if self._is_timed and not self.named.time:
            follow_up = re.compile(FOLLOW_UP.format("|".join(outcome_names(self.recipe, ColumnNames()))))
            rest = (i for i in range(len(self.sheet.columns)) if i not in self.columns.values())
            times = [i for i in rest if follow_up.search(key(self.sheet.columns[i])) and not self._is_date(i)]
            if len(times) > 1:
                listed = " or ".join(self.sheet.columns[i] for i in times)
                self.problems.append(f"the length of follow-up could be {listed}; name one with --time")
            self.columns |= {"follow_up": times[0]} if times else {}

    @property
    def _is_timed(self) -> bool:
        return self.recipe.horizon_days is not None or self.recipe.target is Target.SURVIVAL

    def _find_amounts(self) -> None:
        for column, title in enumerate(self.sheet.columns):
            fact, unit = titled(title) or (None, "")
            if not (isinstance(fact, Amount) and fact.name in self.recipe.clinical):
                continue
            if fact.name in self.columns:
                self.problems.append(f"there are two columns for {fact.words}")
            elif unit or self.strict_units or fact.per_unit(""):
                self.columns[fact.name], self.units[fact.name] = column, unit

    @property
    def account(self) -> str:
        """What each column was taken for, for the user to check."""
        names = {use: self.sheet.columns[i] for use, i in self.columns.items()}
        return f"Columns used: {', '.join(name if name == use else f'{name} as {use}' for use, name in names.items())}."

    def read(self) -> list[Record]:
        numbers = Numbers.of(
            self.sheet, [self.columns[use] for use in ("follow_up", "age") if use in self.columns]
        )
        unit = self._days_per_unit(numbers)
        cells = [number_in(cell) for name in self.units for cell in self.sheet.cells(self.columns[name])]
        read_amount = partial(self._amount, Numbers.among(cells, self.sheet.separator))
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
            stage = self._cell(row, "outcome", self._stage) if self.recipe.levels else None
            amounts = {name: self._cell(row, name, partial(read_amount, name)) for name in self.units}
            record = Record(
                stage=stage,
                amounts={name: value for name, value in amounts.items() if value is not None},
                line=line,
                outcome=self._outcome(row, stage),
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

    def _outcome(self, row: int, stage: int | None) -> bool | None:
        def read(cell: str) -> bool | None:
            if self.named.event is None:
                return read_word(
                    cell, YES_NO, "yes or no; or give the value that means the event with --event"
                )
            return None if is_blank(cell) else key(cell.removesuffix(".0")) == key(self.named.event)

        if self.recipe.levels:
            return None if stage is None else stage >= self.recipe.first_advanced
        return self._cell(row, "outcome", read)

    def _stage(self, cell: str) -> int | None:
        levels = {
            key(word): n for n, spellings in enumerate(self.recipe.levels) for word in spellings.split()
        }
        plain = re.sub(r"(?i)^(stage|class) ?|(?<=\d)[.,]0+$", "", cell)
        return read_word(plain, levels, f"one of {', '.join(self.recipe.level_names)}")

    def _amount(self, numbers: Numbers, name: str, cell: str) -> float | None:
        return None if is_blank(cell) else read_value(FACTS[name], cell, self.units[name], numbers).value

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

    def _days_per_unit(self, numbers: Numbers) -> float:
        if "follow_up" not in self.columns:
            return 1
        name = self.sheet.columns[self.columns["follow_up"]]
        units = [days for unit, days in DAYS_PER.items() if re.search(rf"(^|_){unit}s?(_|$)", key(name))]
        with suppress(ValueError):  # a cell that is no number is reported with its row
            times = map(numbers.read, self.sheet.cells(self.columns["follow_up"]))
            if not units and any(time > MOST_WEEKS for time in times):
                return 1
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
        if not self._is_timed:
            return
        if "follow_up" not in self.columns:
            if self.recipe.target is Target.SURVIVAL:
                self.problems += [NO_TIME] * (NO_TIME not in self.problems)
            elif record.ended is Ending.LOST:
                self.problems.append(
                    f"row {record.line}: a patient who was lost needs a column follow_up_days"
                )
            return
        where, name = self.sheet.where(row, self.columns["follow_up"]), self.recipe.abbreviation
        horizon = self.recipe.horizon_days
        if record.days is None:
            if record.outcome is not None or record.ended in (Ending.LOST, Ending.EVENT):
                self.problems.append(f"{where}: the length of follow-up is needed")
        elif horizon is None:
            return
        elif record.outcome and record.days > horizon + SLACK_DAYS and record.ended is not Ending.EVENT:
            self.problems.append(
                f"{where}: {name} occurred, but this is past the horizon; give the time to {name}, and if that "
                f"is what it is, write {name} in a column `ended`"
            )
        elif record.outcome is False and record.days < horizon - SLACK_DAYS and record.ended is None:
            self.problems.append(
                f"{where}: follow-up was short; say in a column `ended` if by death, transplant or lost"
            )
