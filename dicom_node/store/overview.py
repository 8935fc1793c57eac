"""Read-only views of the database, for people and for monitoring."""

import json
from typing import Any

from analysis.errors import SetupError
from dicom_node.clock import local_time
from dicom_node.store.audit import Action
from dicom_node.store.database import Database
from dicom_node.store.deliveries import Stage
from dicom_node.store.studies import RETRACTED, State

SUMMARY = "id, state, accession, study_date, changed, failures, reason"
NOT_ANALYSABLE = "not analysable"
# Answered, but by a report that says why there is no result.
UNUSUAL = "id IN (SELECT id FROM studies INDEXED BY studies_unusual WHERE state = 'answered' AND reason IS NOT NULL)"


def plain_state(job: dict[str, Any]) -> str:
    if job["state"] == State.ANSWERED and job["reason"]:
        return RETRACTED if job["reason"] == RETRACTED else NOT_ANALYSABLE
    return str(job["state"])


def count_not_analysable(database: Database) -> int:
    return int(database.run(f"SELECT count(*) FROM studies WHERE {UNUSUAL} AND reason != ?", RETRACTED)[0][0])


def count_work(database: Database) -> dict[str, Any]:
    states = database.run("SELECT state, count(*) AS n FROM studies GROUP BY state")
    waiting = database.run(
        """SELECT destination, state, count(*) AS objects, max(problem) AS problem
        FROM deliveries WHERE due IS NOT NULL GROUP BY destination, state"""
    )
    return {"studies": {row["state"]: row["n"] for row in states}, "outbox": [dict(row) for row in waiting]}


def longest_wait(database: Database, now: float) -> float:
    (oldest,) = database.run("SELECT min(opened) FROM studies WHERE state = ?", State.QUEUED)[0]
    return now - oldest if oldest else 0


def patient_of(database: Database, study: int) -> str:
    return str(database.run("SELECT patient_id FROM studies WHERE id = ?", study)[0][0])


def delivery_state(database: Database, study: int) -> str | None:
    """One word for all of a study's deliveries."""
    rows = database.run(
        """SELECT state, due, problem FROM results JOIN objects ON result = results.id JOIN deliveries ON object = uid
        WHERE study = ? AND state != ?""",
        *(study, Stage.DROPPED),
    )
    if still_open := [row for row in rows if row["due"] is not None]:
        return "failing" if any(row["problem"] for row in still_open) else str(still_open[0]["state"])
    return Stage.DELIVERED if rows else None


def show_job(database: Database, study: int) -> dict[str, Any]:
    rows = database.run(
        f"SELECT {SUMMARY}, uid, seconds, spooled, series, timings FROM studies WHERE id = ?", study
    )
    if not rows:
        raise SetupError(f"There is no job {study}")
    deliveries = database.run(
        """SELECT version, kind, file_name, destination, state, delivered, failures, problem
        FROM results JOIN objects ON result = results.id JOIN deliveries ON object = uid
        WHERE study = ? ORDER BY deliveries.id""",
        study,
    )
    job = readable(dict(rows[0]))
    return job | {
        "series": json.loads(job["series"]),
        "timings": json.loads(job["timings"]),
        "deliveries": [readable(dict(row)) for row in deliveries],
    }


def timeline(database: Database, study: int) -> list[dict[str, Any]]:
    """The last 100 things that happened to a study, without who has looked at it."""
    rows = database.run(
        "SELECT * FROM audit WHERE job = ? AND +action NOT IN (?, ?) ORDER BY id DESC LIMIT 100",
        *(study, Action.VIEWED, Action.DOWNLOADED),
    )
    return [readable(dict(row)) for row in reversed(rows)]


def readable(row: dict[str, Any]) -> dict[str, Any]:
    return row | {
        name: local_time(row[name]).isoformat() for name in ("changed", "delivered", "time") if row.get(name)
    }
