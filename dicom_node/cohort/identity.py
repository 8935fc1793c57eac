"""Holding the sheet's word on each patient against the images'."""

from collections.abc import Sequence
from dataclasses import replace

from dicom_node.cohort.study import Extracted, Measured
from models.clinical.scores import ADULT_YEARS
from models.cohort.records import Record
from models.scoring import CHILD


def reconcile(records: Sequence[Record], outcomes: Sequence[Extracted]) -> list[tuple[Record, Extracted]]:
    """Complete each record from its images, and exclude one whose images seem to be someone else's."""
    named = [(r, o.measured) for r, o in zip(records, outcomes, strict=True) if o.measured and r.patient_id]
    # A sheet may use study codes in place of the hospital's IDs; then hardly any match, and none need to.
    real_ids = 2 * sum(_same(record.patient_id, found.patient_id) for record, found in named) >= len(named)
    labels: dict[tuple[str, str], str] = {}
    pairs = []
    for record, outcome in zip(records, outcomes, strict=True):
        if (found := outcome.measured) and not outcome.excluded:
            if objection := _objection(record, found, real_ids):
                outcome = outcome.model_copy(update={"excluded": objection})
            else:
                record = _completed(record, found, _label(record, found, labels))
        pairs.append((record, outcome))
    return pairs


def _same(typed: str, stored: str) -> bool:
    return typed.casefold().lstrip("0") == stored.casefold().lstrip("0")  # spreadsheets drop leading zeros


def _objection(record: Record, found: Measured, real_ids: bool) -> str | None:
    if real_ids and record.patient_id and not _same(record.patient_id, found.patient_id):
        return "its images have another patient ID than the sheet gives"
    if record.accession and found.accession and not _same(record.accession, found.accession):
        return "its images have another accession number than the sheet gives"
    if {record.sex, found.sex} == {"M", "F"}:
        return "its images have another sex than the sheet gives"
    if record.age is not None and record.age < ADULT_YEARS:
        return CHILD
    return None


def _label(record: Record, found: Measured, labels: dict[tuple[str, str], str]) -> str:
    """One ID for all scans that either the sheet or the images give to one patient."""
    names = [name for name in (("sheet", record.patient_id), ("images", found.patient_id)) if name[1]]
    label = next(
        (labels[name] for name in names if name in labels), names[0][1] if names else found.study_uid
    )
    labels.update(dict.fromkeys(names, label))
    return label


def _completed(record: Record, found: Measured, patient_id: str) -> Record:
    return replace(
        record,
        patient_id=patient_id,
        accession=found.accession,
        study_uid=found.study_uid,
        age=found.findings.acquisition.age if record.age is None else record.age,
        sex=record.sex or (found.sex if found.sex in ("M", "F", "O") else None),
    )
