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
from models.clinical.facts import FACTS, Amount
from models.cohort.record import Record
from models.domain import Conditions
from models.recipes.recipe import Recipe
from models.tables.cells import as_cell

MADE_WITH, STUDY_DATE, SECOND_MASKS, DICE = "made_with", "study_date", "second_masks", "dice_"
SLICES, PATIENT_KEY = "slices", "patient_key"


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
    recipe: Recipe, record: Record, study_date: str, conditions: Conditions, made: MadeWith
) -> dict[str, object]:
    cells: dict[str, object] = {
        name: getattr(record, name) for name in ("patient_id", "accession", "study_uid")
    }
    outcome = record.outcome if record.stage is None else recipe.level_names[record.stage]
    cells |= {STUDY_DATE: study_date, "centre": record.centre, "outcome": outcome}
    cells |= {"follow_up_days": record.days, "ended": record.ended, "age": record.age, "sex": record.sex}
    for fact in (one for one in map(FACTS.get, recipe.clinical) if isinstance(one, Amount)):
        cells[f"{fact.name} ({fact.unit})" if fact.unit else fact.name] = record.amounts.get(fact.name)
    return cells | record.flags | asdict(conditions) | {MADE_WITH: made.model_dump_json()}


def write_table(path: Path, rows: Sequence[Mapping[str, object]], columns: Iterable[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = list(columns)
    writer.writerows([columns, *([as_cell(row.get(name)) for name in columns] for row in rows)])
    write_file(path, text.getvalue().encode("utf-8-sig"))  # the mark makes Excel read it as UTF-8
