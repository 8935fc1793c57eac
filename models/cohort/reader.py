"""Reading the clinical columns, which a cohort sheet and a feature table share."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from models.clinical.facts import FACTS
from models.clinical.reading import number_in, read_value
from models.cohort.endings import ENDINGS, Ending
from models.cohort.follow_up import NO_TIME, days_per_unit, ending_problems, time_problems
from models.cohort.headings import Headings
from models.cohort.record import Record
from models.recipes.recipe import Target
from models.tables.numbers import Numbers, is_blank
from models.tables.sheet import key
from models.tables.words import SEXES, YES_NO, read_id, read_word

T = TypeVar("T")


class RecordReader(Headings):
    """Reads the cells under those headings, and adds what is wrong with them to `problems`."""

    def read(self) -> list[Record]:
        numbers = Numbers.of(
            self.sheet, [self.columns[use] for use in ("follow_up", "age") if use in self.columns]
        )
        unit = self._days_per_unit(numbers)
        cells = [number_in(cell) for name in self.units for cell in self.sheet.cells(self.columns[name])]
        read_amount = partial(self._amount, Numbers.among(cells, self.sheet.separator))
        endings = ENDINGS | dict.fromkeys(map(key, (self.recipe.name, self.recipe.outcome)), Ending.EVENT)
        survival = self.recipe.target is Target.SURVIVAL
        own = "" if survival else f"{self.recipe.abbreviation}, "
        ending_words = f"one of {own}death, transplant, lost or complete"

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
                # "No transplant" does not say that a patient lived.
                otherwise = None if survival else Ending.COMPLETE
                ended = next((ending for ending, value in marked.items() if value), otherwise)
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
            return None if is_blank(cell) else _as_code(cell) == _as_code(self.named.event)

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

    def _days_per_unit(self, numbers: Numbers) -> float:
        if (column := self.columns.get("follow_up")) is None:
            return 1
        name = self.sheet.columns[column]
        if (days := days_per_unit(name, map(numbers.read, self.sheet.cells(column)))) is None:
            self.problems.append(
                f"column {name} does not say its unit; call it follow_up_days or follow_up_months"
            )
        return days or 1

    def _check(self, row: int, record: Record) -> None:
        for problem in ending_problems(record, self.recipe):
            self.problems.append(f"{self.sheet.where(row, self.columns['ended'])}: {problem}")
        if not self.is_timed:
            return
        if "follow_up" in self.columns:
            where = self.sheet.where(row, self.columns["follow_up"])
            self.problems += [f"{where}: {problem}" for problem in time_problems(record, self.recipe)]
        elif self.recipe.target is Target.SURVIVAL:
            self.problems += [NO_TIME] * (NO_TIME not in self.problems)
        elif record.ended is Ending.LOST:
            self.problems.append(f"row {record.line}: a patient who was lost needs a column follow_up_days")


def _as_code(text: str) -> str:
    """2 and 2.0 are one code, but 1 and -1 are two."""
    return " ".join(re.sub(r"(?<=\d)[.,]0+$", "", text).casefold().split())
