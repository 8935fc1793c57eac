"""Reading a CSV or xlsx file into named columns of text."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from analysis.errors import Declined, SetupError

SEPARATORS = ",;\t|"
DEEPEST_HEADER = 50
LARGEST_BYTES = 2**30
MOST_PROBLEMS_SHOWN = 40
TOTALS = ("total", "totals", "grand_total")
# Only those that say what is assumed anyway: "HE (y/n)", but not "HE (0 = yes, 1 = no)".
LEGENDS = frozenset(
    "y_n n_y yes_no no_yes true_false 0_1 1_0 m_f f_m 1_yes 1_yes_0_no 0_no_1_yes yes_1_no_0 no_0_yes_1".split()
)
# openpyxl passes on whatever its XML parser and its own checks raise.
DAMAGE = (
    csv.Error,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
)


def key(name: str) -> str:
    """A column's name without the case, spaces, punctuation and legend that people vary."""
    if (bracketed := re.fullmatch(r"(.+)[(\[]([^(\[]*)[)\]]\W*", name)) and key(bracketed[2]) in LEGENDS:
        name = bracketed[1]
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


@dataclass(frozen=True)
class Sheet:
    """`lines` gives each row's number in the file. `separator` is empty for a workbook."""

    path: Path
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
    separator: str

    def find(self, *names: str) -> int | None:
        """The index of the first of `names` that is a column."""
        for name in names:
            found = self._by_key.get(key(name), [])
            if len(found) > 1:  # such as the patient's ID beside the texture feature Id
                found = [index for index in found if self.columns[index] in (name, name.upper())]
                self.refuse([f"several columns could be {name}"] * (len(found) != 1))
            if found:
                return found[0]
        return None

    def find_only(self, best: str, *others: str) -> int | None:
        """The column `best`, or else the one column of `others`. A row number called ID is no patient's ID."""
        found = sorted({index for name in others if (index := self.find(name)) is not None})
        if self.find(best) is None and len(found) > 1:
            self.refuse(
                [f"{' or '.join(self.columns[i] for i in found)} could be {best}; rename the right one"]
            )
        return self.find(best, *others)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            found.setdefault(key(column), []).append(index)
        return found

    def cells(self, column: int | None) -> list[str]:
        """A column's text; all blank for a column that is absent."""
        return ["" if column is None else row[column] for row in self.rows]

    def where(self, row: int, column: int) -> str:
        return f"row {self.lines[row]}, column {self.columns[column]}"

    def refuse(self, problems: Sequence[str]) -> None:
        """Raise Declined with all of `problems` together, if there are any."""
        if len(problems) == 1:
            raise Declined(f"{self.path}: {problems[0]}")
        if problems:
            listing = "\n".join(problems[:MOST_PROBLEMS_SHOWN])
            raise Declined(
                f"{listing}\n{self.path} has {len(problems)} problems, the first being {problems[0]}"
            )


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> Sheet:
    """The header is the first row whose keys satisfy `is_header`; `expected` says what that takes."""
    if not path.is_file():
        raise SetupError(f"{path} is not a file")
    try:
        tables = _workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _delimited(path)
        sheets = []
        for separator, rows in tables:
            top = list(islice(rows, DEEPEST_HEADER))
            start = next((i for i, row in enumerate(top) if _heads(row, is_header)), None)
            if start is not None:
                sheets.append(_below_header(path, [*top, *rows], start, separator))
                if separator:
                    break
        if sheets:
            sheets[0].refuse(
                ["several of its tabs hold such a table; put all rows on one tab"] * (len(sheets) > 1)
            )
            return sheets[0]
    except UnicodeDecodeError as error:
        raise Declined(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from error
    except DAMAGE as error:
        raise Declined(f"{path} is damaged, or is no CSV or .xlsx file: {error}") from error
    raise Declined(f"{path} has no header row with {expected}")


def _heads(row: list[str], is_header: Callable[[set[str]], bool]) -> bool:
    keys = {key(cell) for cell in row} - {""}
    return len(keys) > 1 and is_header(keys)


def _delimited(path: Path) -> Iterator[tuple[str, Iterator[list[str]]]]:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
        content = stream.read(LARGEST_BYTES + 1)
    _check_size(path, len(content))
    text = content.decode("utf-8-sig")
    for separator in SEPARATORS:
        yield separator, csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _workbook(path: Path) -> Iterator[tuple[str, Iterator[list[str]]]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    for page in load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets:
        page.reset_dimensions()  # some programs store a wrong size, which would hide rows
        yield "", ([_shown(cell.value, cell.number_format) for cell in row] for row in page.iter_rows())


def _shown(value: object, number_format: str | None) -> str:
    """A cell as text, with the leading zeros that a format such as 000000 shows."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and number_format and set(number_format) == {"0"}:
        return str(value).zfill(len(number_format))
    if isinstance(value, float) and re.fullmatch(r"-?\d+\.\d{3}", str(value)):
        return f"{value}0"  # so that the point cannot pass for one that groups thousands
    return "" if value is None else str(value)


def _tidy(cell: str) -> str:
    """On one line, and with full-width letters and digits as ordinary ones."""
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    return any(line.count(separator) >= columns - 1 for line in cell.splitlines()[1:])


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_BYTES:
        raise Declined(f"{path} holds more than the limit of {LARGEST_BYTES:,} bytes")


def _below_header(path: Path, table: list[list[str]], start: int, separator: str) -> Sheet:
    header = [_tidy(cell) for cell in table[start]]
    named = [index for index, name in enumerate(header) if name]
    rows, lines, problems = [], [], []
    for line, cells in enumerate(table[start + 1 :], start + 2):
        if separator and any(_holds_rows(cell, separator, len(named)) for cell in cells if "\n" in cell):
            problems.append(f"row {line} opens a quotation mark that takes in the rows below it; remove it")
        cells = [_tidy(cell) for cell in cells]
        if separator and any(cells[len(header) :]):
            problems.append(f"row {line} has {len(cells)} cells, but the header has {len(header)}")
        elif any(cells) and cells != header and key(next(filter(None, cells))) not in TOTALS:
            cells += [""] * (len(header) - len(cells))
            rows.append([cells[index] for index in named])
            lines.append(line)
    sheet = Sheet(path, [header[index] for index in named], rows, lines, separator)
    counts = Counter(sheet.columns)
    problems += [f"there are {count} columns named {name}" for name, count in counts.items() if count > 1]
    sheet.refuse(problems if rows or problems else ["there are no rows below the header"])
    return sheet
