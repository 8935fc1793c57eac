"""What `cohort extract` writes: the feature table, its repeats, the exclusions and the contact sheet."""

from collections.abc import Sequence
from pathlib import Path

from analysis.disk import write_file
from analysis.findings import Method
from dicom_node import __version__
from dicom_node.cohort.keys import patient_key
from dicom_node.cohort.study import Extracted, Measured
from dicom_node.results.codes import COLOURS
from dicom_node.results.wording import volume
from models.cohort.export import (
    DICE,
    PATIENT_KEY,
    SECOND_MASKS,
    SLICES,
    MadeWith,
    leading_cells,
    repeats_path,
    write_table,
)
from models.cohort.record import Record
from models.domain import Conditions
from models.recipes.recipe import Recipe
from models.report.blocks import render

FEATURES, EXCLUSIONS, CONTACT_SHEET = "features.csv", "exclusions.csv", "masks.html"


def write_outputs(
    recipe: Recipe, pairs: Sequence[tuple[Record, Extracted]], method: Method, secret: bytes, out: Path
) -> None:
    included = [(record, one.measured) for record, one in pairs if one.measured and not one.excluded]
    leading = [
        _leading(recipe, record, found, method) | {PATIENT_KEY: patient_key(secret, found)}
        for record, found in included
    ]
    if leading and all(record.days is None for record, _ in included):
        for cells in leading:
            del cells["follow_up_days"]
    rows = [cells | found.features for cells, (_, found) in zip(leading, included, strict=True)]
    write_table(out / FEATURES, rows, [*next(iter(leading), ()), *recipe.protocol.features])

    repeats = [
        {"study_uid": found.study_uid, SECOND_MASKS: found.repeat.masks, **found.repeat.features}
        | {DICE + region: dice for region, dice in found.repeat.dice.items()}
        for _, found in included
        if found.repeat
    ]
    repeats_path(out / FEATURES).unlink(missing_ok=True)
    if repeats:
        columns = [
            "study_uid",
            SECOND_MASKS,
            *(DICE + region for region in recipe.protocol.regions),
            *recipe.protocol.features,
        ]
        write_table(repeats_path(out / FEATURES), repeats, columns)

    exclusions = [
        {
            "row": record.line,
            "accession": record.accession,
            "study_uid": record.study_uid,
            "reason": one.excluded,
        }
        for record, one in pairs
        if one.excluded
    ]
    write_table(out / EXCLUSIONS, exclusions, ["row", "accession", "study_uid", "reason"])
    template = Path(__file__).with_name(CONTACT_SHEET)
    write_file(
        out / CONTACT_SHEET,
        render(
            template,
            pairs=pairs,
            colours={region: COLOURS[region] for region in recipe.protocol.regions},
            volume=volume,
        ),
    )


def _leading(recipe: Recipe, record: Record, found: Measured, method: Method) -> dict[str, object]:
    phantom = found.findings.acquisition.phantom
    test_only = phantom or found.findings.origin.test_only
    made = MadeWith(software=f"Hepanode {__version__}", method=method, test_only=test_only, phantom=phantom)
    return leading_cells(recipe, record, found.study_date, Conditions.of(found.findings), made) | (
        {SLICES: found.slices} if found.slices else {}
    )
