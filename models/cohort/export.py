"""The layout of the tables that `cohort extract` writes."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path

from analysis.disk import write_file
from analysis.findings import Method
from analysis.plain import Plain
from models.cohort.records import Record
from models.domain import Conditions
from models.tables.cells import as_cell

MADE_WITH, STUDY_DATE, SECOND_MASKS, DICE = "made_with", "study_date", "second_masks", "dice_"


class MadeWith(Plain):
    """Stands in every row, so that it survives when rows are copied or tables joined."""

    software: str
    method: Method
    test_only: bool
    phantom: bool


class SecondMasks(StrEnum):
    CORRECTED = "corrected"
    PERTURBED = "perturbed"


def repeats_path(table: Path) -> Path:
    """Where the features from second masks lie."""
    return table.with_name(f"{table.name.split('.')[0]}-repeats.csv")


def leading_cells(
    record: Record, study_date: str, conditions: Conditions, made: MadeWith
) -> dict[str, object]:
    cells: dict[str, object] = {
        name: getattr(record, name) for name in ("patient_id", "accession", "study_uid")
    }
    cells |= {STUDY_DATE: study_date, "centre": record.centre, "outcome": record.outcome}
    cells |= {"follow_up_days": record.days, "ended": record.ended, "age": record.age, "sex": record.sex}
    return cells | record.flags | asdict(conditions) | {MADE_WITH: made.model_dump_json()}


def write_table(path: Path, rows: Sequence[Mapping[str, object]], columns: Iterable[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = list(columns)
    writer.writerows([columns, *([as_cell(row.get(name)) for name in columns] for row in rows)])
    write_file(path, text.getvalue().encode("utf-8-sig"))  # the mark makes Excel read it as UTF-8
