"""Finding jobs and audit entries, for the command line and the console. Each filter has an index."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from dicom_node.store.audit import Action
from dicom_node.store.database import Database
from dicom_node.store.overview import NOT_ANALYSABLE, SUMMARY, UNUSUAL, readable
from dicom_node.store.studies import RETRACTED, State

WAITING_STUDIES = """SELECT study FROM deliveries INDEXED BY deliveries_open
    CROSS JOIN objects ON object = objects.uid CROSS JOIN results ON result = results.id
    WHERE deliveries.due IS NOT NULL"""
# States that follow from more than a job's own.
DERIVED = {
    "undelivered": f"id IN ({WAITING_STUDIES})",
    NOT_ANALYSABLE: f"{UNUSUAL} AND reason != '{RETRACTED}'",
    RETRACTED: f"{UNUSUAL} AND reason = '{RETRACTED}'",
}
JOB_STATES = (*State, *DERIVED)
# Under the ID in any letter case, or under one that was merged with it.
OF_PATIENT = """id IN (SELECT study FROM patients WHERE patient_id = ? COLLATE NOCASE
    UNION SELECT study FROM patients JOIN merges ON patient_id = gone WHERE kept = ?
    UNION SELECT study FROM patients JOIN merges ON patient_id = kept WHERE gone = ?)"""
ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class JobFilter:
    """The dates are the study's, and both count."""

    state: str | None = None
    accession: str | None = None
    patient_id: str | None = None
    first_day: date | None = None
    last_day: date | None = None


@dataclass(frozen=True)
class AuditFilter:
    job: int | None = None
    actor: str | None = None
    action: str | None = None
    first_day: date | None = None
    last_day: date | None = None


def _where(conditions: Mapping[str, object]) -> tuple[str, list[object]]:
    given = {sql: value for sql, value in conditions.items() if value not in (None, "")}
    return " AND ".join(given) or "1", [value for sql, value in given.items() for _ in range(sql.count("?"))]


def list_jobs(
    database: Database, wanted: JobFilter, most: int, before: int | None = None
) -> list[dict[str, Any]]:
    """The latest first, from below the job `before`."""
    where, values = _where(
        {
            "state = ?": None if wanted.state in DERIVED else wanted.state,
            **{sql: True for name, sql in DERIVED.items() if name == wanted.state},
            "accession = ? COLLATE NOCASE": wanted.accession,
            OF_PATIENT: wanted.patient_id,
            "study_date >= ?": wanted.first_day and wanted.first_day.isoformat().replace("-", ""),
            "study_date BETWEEN '0' AND ?": wanted.last_day and wanted.last_day.isoformat().replace("-", ""),
            "id < ?": before,
        }
    )
    found = f"SELECT id FROM studies WHERE {where} ORDER BY id DESC LIMIT ?"
    rows = database.run(
        f"SELECT {SUMMARY} FROM studies WHERE id IN ({found}) ORDER BY id DESC", *values, most
    )
    return [readable(dict(row)) for row in rows]


def list_audit(
    database: Database, wanted: AuditFilter, most: int, before: int | None = None
) -> list[dict[str, Any]]:
    """The latest first, from before the entry `before`."""
    # One entry stands for all the patients that a list has shown.
    of_job = f"""id IN (SELECT id FROM audit WHERE job = ? UNION ALL SELECT id FROM audit INDEXED BY audit_lists
        WHERE action = '{Action.LISTED}' AND instr(detail || ' ', ' ' || ? || ' '))"""
    narrow = "+" * (wanted.job is not None)  # keeps the planner off the wider indexes
    last_day = wanted.last_day and min(wanted.last_day, date(9000, 1, 1)) + timedelta(days=1)
    where, values = _where(
        {
            of_job: wanted.job,
            f"{narrow}actor = ?": wanted.actor,
            f"{narrow}action = ?": wanted.action,
            f"{narrow}time >= ?": _midnight(wanted.first_day),
            f"{narrow}time < ?": _midnight(last_day),
            "(time, id) < (SELECT time, id FROM audit WHERE id = ?)": before,
        }
    )
    rows = database.run(
        f"SELECT * FROM audit WHERE {where} ORDER BY {narrow}time DESC, id DESC LIMIT ?", *values, most
    )
    return [readable(dict(row)) for row in rows]


def whole_audit(database: Database, wanted: AuditFilter) -> Iterator[list[dict[str, Any]]]:
    before = None
    while rows := list_audit(database, wanted, ROWS_AT_ONCE, before):
        yield rows
        before = rows[-1]["id"]


def _midnight(day: date | None) -> float | None:
    return datetime.combine(max(day, date(1971, 1, 1)), time.min).timestamp() if day else None
