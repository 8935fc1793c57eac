"""Reading a feature table, ours or another tool's."""

from collections import Counter
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from analysis.errors import Declined
from analysis.volume import Array
from models.cohort.cohort import Cohort, Patient
from models.cohort.columns import feature_columns, read_numbers
from models.cohort.export import (
    DICE,
    MADE_WITH,
    PATIENT_KEY,
    SECOND_MASKS,
    SLICES,
    STUDY_DATE,
    MadeWith,
    SecondMasks,
)
from models.cohort.headings import ColumnNames, outcome_names
from models.cohort.outcome import fate_of
from models.cohort.reader import RecordReader
from models.domain import Conditions
from models.recipes.recipe import Recipe
from models.tables.dates import Dates
from models.tables.numbers import is_blank
from models.tables.sheet import Sheet, read_sheet
from models.tables.words import read_id

LEAST_PAIRS = 10
NUMERIC_CONDITIONS = ("slice_mm", "kvp", "oral_contrast_ml")


@dataclass(frozen=True)
class Table:
    """`left_out` counts rows by reason. `dice` holds each region's Dice against corrected masks.

    `may_overlap` means that nothing could show whether these patients are among those that a model learned from.
    """

    path: Path
    cohort: Cohort
    made_with: MadeWith | None
    rows: int
    left_out: dict[str, int]
    ignored_columns: list[str]
    has_ids: bool
    account: str
    second_masks: SecondMasks | None = None
    dice: dict[str, Array] | None = None
    may_overlap: bool = False

    def only(self, rows: Array, reason: str) -> "Table":
        dropped = Counter(self.left_out) + Counter({reason: int((~rows).sum())})
        return replace(self, cohort=self.cohort.take(rows), left_out=dict(dropped))


def read_table(path: Path, recipe: Recipe, named: ColumnNames) -> Table:
    outcomes = outcome_names(recipe, named)
    expected = f"a column {named.outcome}" if named.outcome else "an outcome column; name it with --outcome"
    sheet = read_sheet(path, lambda keys: not keys.isdisjoint(outcomes), expected)
    reader = RecordReader(sheet, recipe, named, strict_units=sheet.find(MADE_WITH) is not None)
    records, problems = reader.read(), reader.problems
    extras = (MADE_WITH, STUDY_DATE, SLICES, PATIENT_KEY, *(field.name for field in fields(Conditions)))
    taken = {*reader.columns.values(), *(found for name in extras if (found := sheet.find(name)) is not None)}
    columns, ignored = feature_columns(sheet, taken, outcome_names(recipe, ColumnNames()))
    if not columns:
        problems.append("no column holds features; `hepanode cohort extract` makes a feature table")
    if "patient_id" in reader.columns:
        blank = (row for row, record in enumerate(records) if not record.patient_id)
        problems += [
            f"{sheet.where(row, reader.columns['patient_id'])}: the patient's ID is needed" for row in blank
        ]
    values = read_numbers(sheet, list(columns.values()), problems)
    conditions, made_with = _conditions(sheet, problems), _made_with(sheet, problems)
    dates = _dates(sheet, problems)
    sheet.refuse(problems)

    fates = [fate_of(record, recipe) for record in records]
    slices, keys = sheet.cells(sheet.find(SLICES)), sheet.cells(sheet.find(PATIENT_KEY))
    patients = {
        row: Patient(
            records[row],
            fate,
            conditions[row],
            dates[row],
            path.parent / slices[row] if slices[row] else None,
            keys[row].lower(),
        )
        for row, fate in enumerate(fates)
        if fate
    }
    sheet.refuse(["no row has a known outcome"] * (not patients))
    rows = _first_scans(patients, values)
    left_out = {
        "outcome unknown": len(records) - len(patients),
        "a patient's further scan": len(patients) - len(rows),
    }
    flags = tuple(flag for flag in recipe.flags if any(records[row].flags[flag] is not None for row in rows))
    cohort = Cohort(
        [patients[row] for row in rows], tuple(columns), values[rows], None, flags, recipe.horizon_days
    )
    counts = {reason: count for reason, count in left_out.items() if count}
    return Table(
        path, cohort, made_with, len(records), counts, ignored, "patient_id" in reader.columns, reader.account
    )


def _dates(sheet: Sheet, problems: list[str]) -> list[str]:
    if (column := sheet.find(STUDY_DATE)) is None:
        return sheet.cells(column)
    dates, found = Dates.of(sheet.cells(column)), []
    for row, cell in enumerate(sheet.cells(column)):
        try:
            found.append("" if is_blank(cell) else f"{dates.read(cell)[0]:%Y%m%d}")
        except ValueError as error:
            problems.append(f"{sheet.where(row, column)}: {error}")
    return found


def _first_scans(patients: dict[int, Patient], values: Array) -> list[int]:
    """One row for each patient, so that none is on both sides of a split and intervals hold.

    That is the earliest scan, or the first in the table. A row that copies another is the same scan.
    """
    telling = np.isfinite(values).sum(axis=1) >= 10
    seen: set[str | bytes] = set()
    kept = []
    for row, one in sorted(patients.items(), key=lambda pair: pair[1].study_date or "unknown, so last"):
        marks = {one.record.patient_id.casefold(), one.key, values[row].tobytes() if telling[row] else ""} - {
            ""
        }
        if seen.isdisjoint(marks):
            kept.append(row)
        seen |= marks
    return sorted(kept)


def _conditions(sheet: Sheet, problems: list[str]) -> list[Conditions]:
    columns = {name: found for name in NUMERIC_CONDITIONS if (found := sheet.find(name)) is not None}
    numbers = read_numbers(sheet, list(columns.values()), problems).tolist()
    return [
        Conditions(
            kernel_class=kernel.lower() or None, **{n: v for n, v in zip(columns, row, strict=True) if v == v}
        )
        for row, kernel in zip(numbers, sheet.cells(sheet.find("kernel_class")), strict=True)
    ]


def _made_with(sheet: Sheet, problems: list[str]) -> MadeWith | None:
    if (column := sheet.find(MADE_WITH)) is None:
        return None
    made: list[MadeWith] = []
    for row, cell in enumerate(sheet.cells(column)):
        try:
            made.append(MadeWith.model_validate_json(cell))
        except ValidationError:
            problems.append(f"{sheet.where(row, column)}: not as `cohort extract` wrote it")
        else:
            if made[-1].method != made[0].method:
                problems.append(
                    f"{sheet.where(row, column)}: made with other weights or settings than the first row"
                )
    if not made:
        return None
    marks = {"test_only": any(one.test_only for one in made), "phantom": all(one.phantom for one in made)}
    return made[0].model_copy(update=marks)


def with_repeats(table: Table, path: Path) -> Table:
    """Add the features from second masks. Rows are matched by study UID, or else by patient ID."""
    sheet = read_sheet(
        path, lambda keys: bool(keys & {"study_uid", "patient_id", "id"}), "study_uid or patient_id"
    )
    use = "patient_id" if sheet.find("study_uid") is None else "study_uid"
    places = {getattr(patient.record, use): row for row, patient in enumerate(table.cohort.patients)}
    columns, _ = feature_columns(sheet, (), ())
    problems: list[str] = []
    if absent := [name for name in table.cohort.names if name not in columns]:
        raise Declined(f"{path} lacks {len(absent)} of the table's features, such as {absent[0]}")
    values = read_numbers(sheet, [columns[name] for name in table.cohort.names], problems)
    overlaps = {name[len(DICE) :]: index for index, name in enumerate(sheet.columns) if name.startswith(DICE)}
    dice = read_numbers(sheet, list(overlaps.values()), problems)
    sheet.refuse(problems)

    rows = np.array([places.get(read_id(cell), -1) for cell in sheet.cells(sheet.find(use, "id"))])
    perturbed = np.array(sheet.cells(sheet.find(SECOND_MASKS))) == SecondMasks.PERTURBED
    corrected = (rows >= 0) & ~perturbed
    if corrected.any():
        table = replace(table, dice=dict(zip(overlaps, dice[corrected].T, strict=True)))
    for kind, usable in (
        (SecondMasks.CORRECTED, corrected),
        (SecondMasks.PERTURBED, (rows >= 0) & perturbed),
    ):
        if usable.sum() >= LEAST_PAIRS:
            repeats = np.full(table.cohort.features.shape, np.nan)
            repeats[rows[usable]] = values[usable]
            return replace(table, cohort=replace(table.cohort, repeats=repeats), second_masks=kind)
    return table
