"""Numbers as people type them: with a decimal point or a decimal comma, and perhaps grouped."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from models.tables.sheet import Sheet

BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "unknown", "?", "-", "."})
TIDY = str.maketrans({"\u2212": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "\u2019": None})


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    return re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"
    )


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def is_blank(cell: str) -> bool:
    return cell.casefold() in BLANKS


@dataclass(frozen=True)
class Numbers:
    """Reads one sheet's numbers. `decimal` is the mark that the sheet uses, or None if nothing shows it."""

    decimal: str | None

    @classmethod
    def of(cls, sheet: Sheet, columns: Iterable[int]) -> "Numbers":
        return cls.among([row[column] for column in columns for row in sheet.rows], sheet.separator)

    @classmethod
    def among(cls, cells: Sequence[str], separator: str) -> "Numbers":
        """1,234 could mean two things, so the mark is taken from cells that can mean only one."""
        if not separator:  # a workbook's true numbers all have points, whatever its typed text has
            cells = [cell for cell in cells if "," in cell]
        marks = set()
        for mark in SPELLINGS:
            if any(list(_readings(cell)) == [mark] for cell in cells if mark in cell or not separator):
                marks.add(mark)
        if len(marks) == 1:
            return cls(marks.pop())
        points_are_usual = separator in ("", ",") and not marks and not any("," in cell for cell in cells)
        return cls("." if points_are_usual else None)

    def read(self, cell: str) -> float:
        """NaN for a blank. Raises ValueError with words for the user."""
        if self.decimal == "." and cell.isascii() and "_" not in cell:
            try:
                return _finite(float(cell), cell)
            except ValueError:
                pass  # blank or grouped, or no number at all
        if is_blank(cell):
            return math.nan
        readings = _readings(cell)
        if self.decimal in readings:
            return _finite(readings[self.decimal], cell)
        if not readings:
            raise ValueError(f"'{cell}' is not a number")
        if len(set(readings.values())) > 1:
            raise ValueError(
                f"'{cell}' could be {readings['.']:g} or {readings[',']:g}; "
                "save the table with decimal points and without thousands separators"
            )
        return _finite(next(iter(readings.values())), cell)


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark for which it is well formed."""
    tidy = cell.translate(TIDY)
    return {
        mark: float(tidy.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, spelling in SPELLINGS.items()
        if spelling.fullmatch(tidy)
    }


def _finite(value: float, cell: str) -> float:
    if not math.isfinite(value):
        raise ValueError(f"'{cell}' is not a finite number")
    return value
