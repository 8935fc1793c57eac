"""Holding the sheet's word on each patient against the images'."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from dicom_node.cohort.study import Extracted, Measured
from models.clinical.scores import ADULT_YEARS
from models.cohort.record import Record
from models.scoring import CHILD


def reconcile(records: Sequence[Record], outcomes: Sequence[Extracted]) -> list[tuple[Record, Extracted]]:
    """Complete each record from its images, and exclude one whose images seem to be someone else's."""
    named = [(r, o.measured) for r, o in zip(records, outcomes, strict=True) if o.measured and r.patient_id]
    # A sheet may use study codes in place of the hospital's IDs; then hardly any match, and none need to.
    real_ids = 2 * sum(_same(record.patient_id, found.patient_id) for record, found in named) >= len(named)
    outcomes = [_checked(*pair, real_ids) for pair in zip(records, outcomes, strict=True)]
    kept = {row: one.measured for row, one in enumerate(outcomes) if one.measured and not one.excluded}
    labels = one_id_each({row: (records[row].patient_id, found.patient_id) for row, found in kept.items()})
    completed = {
        row: _completed(records[row], found, labels[row] or found.study_uid) for row, found in kept.items()
    }
    return [(completed.get(row, records[row]), outcome) for row, outcome in enumerate(outcomes)]


def one_id_each(ids: Mapping[int, tuple[str, str]]) -> dict[int, str]:
    """From each row's IDs in the sheet and in the images: one for all rows that either gives to one patient."""
    names = {row: [name for name in enumerate(own) if name[1]] for row, own in ids.items()}
    patients = DisjointSet(name for own in names.values() for name in own)
    for own in filter(None, names.values()):
        patients.merge(own[0], own[-1])
    return {row: min(patients.subset(own[0]))[1] if own else "" for row, own in names.items()}


def _checked(record: Record, outcome: Extracted, real_ids: bool) -> Extracted:
    if outcome.measured and not outcome.excluded:
        return outcome.model_copy(update={"excluded": _objection(record, outcome.measured, real_ids)})
    return outcome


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


def _completed(record: Record, found: Measured, patient_id: str) -> Record:
    return replace(
        record,
        patient_id=patient_id,
        accession=found.accession,
        study_uid=found.study_uid,
        age=found.findings.acquisition.age if record.age is None else record.age,
        sex=record.sex or (found.sex if found.sex in ("M", "F", "O") else None),
    )
