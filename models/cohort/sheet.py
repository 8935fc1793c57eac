"""The researcher's cohort sheet: one row for each study."""

import re
from dataclasses import dataclass
from pathlib import Path

from models.cohort.headings import NAMES, ColumnNames
from models.cohort.reader import RecordReader
from models.cohort.record import Record
from models.recipes.recipe import Recipe
from models.tables.sheet import read_sheet

STUDY_COLUMNS = {*NAMES["accession"].split(), *NAMES["study_uid"].split()}


@dataclass(frozen=True)
class CohortSheet:
    path: Path
    recipe: Recipe
    records: list[Record]
    # For the user to check: what each column was taken for, and which were ignored.
    account: str

    def masks_of(self, record: Record) -> Path | None:
        return self.path.absolute().parent / record.corrected_masks if record.corrected_masks else None


def read_cohort_sheet(path: Path, recipe: Recipe, named: ColumnNames) -> CohortSheet:
    """Raises Declined with all the problems of the sheet together."""
    sheet = read_sheet(path, lambda keys: bool(keys & STUDY_COLUMNS), "an accession or study_uid column")
    reader = RecordReader(sheet, recipe, named)
    records, problems, columns = reader.read(), reader.problems, reader.columns
    if "outcome" not in columns:
        problems.append(f"there is no column {named.outcome or 'outcome'}; name the outcome's with --outcome")

    ignored = [name for i, name in enumerate(sheet.columns) if i not in columns.values()]
    account = reader.account + (f" Ignored: {', '.join(ignored)}." if ignored else "")
    cohort = CohortSheet(path, recipe, records, account)

    first_line: dict[str, int] = {}
    for row, record in enumerate(records):
        use = "study_uid" if record.study_uid or "accession" not in columns else "accession"
        where, name = sheet.where(row, columns[use]), getattr(record, use)
        if not name:
            if not any(problem.startswith(where) for problem in problems):
                problems.append(f"{where}: an accession number or a study UID is needed")
        elif use == "study_uid" and not re.fullmatch(r"\d+(\.\d+){2,}", name):
            problems.append(f"{where}: '{name}' is not a UID")
        elif use == "accession" and (
            re.search(r"[*?\\]", name) or not (name.isascii() and name.isprintable())
        ):
            problems.append(f"{where}: '{name}' has a character that a PACS query cannot take as it stands")
        elif first_line.setdefault(name, record.line) != record.line:
            problems.append(f"{where}: {name} is already in row {first_line[name]}")
        if (masks := cohort.masks_of(record)) and not masks.is_file():
            problems.append(f"{sheet.where(row, columns['corrected_masks'])}: there is no file {masks}")
    sheet.refuse(problems)
    return cohort
