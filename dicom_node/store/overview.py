"""Read-only views of the database, for people and for monitoring."""

import json
from typing import Any

from analysis.errors import SetupError
from dicom_node.clock import local_time
from dicom_node.store.database import Database

SUMMARY = "id, state, accession, study_date, changed, failures, reason"


def count_work(database: Database) -> dict[str, Any]:
    states = database.run("SELECT state, count(*) AS n FROM studies GROUP BY state")
    waiting = database.run(
        """SELECT destination, state, count(*) AS objects, max(problem) AS problem
        FROM deliveries WHERE due IS NOT NULL GROUP BY destination, state"""
    )
    return {"studies": {row["state"]: row["n"] for row in states}, "outbox": [dict(row) for row in waiting]}


def list_jobs(
    database: Database, state: str | None, accession: str | None, most: int
) -> list[dict[str, Any]]:
    rows = database.run(
        f"""SELECT {SUMMARY} FROM studies WHERE coalesce(?, state) = state AND coalesce(?, accession) = accession
        ORDER BY id DESC LIMIT ?""",
        *(state, accession, most),
    )
    return [_readable(dict(row)) for row in rows]


def show_job(database: Database, study: int) -> dict[str, Any]:
    rows = database.run(f"SELECT {SUMMARY}, uid, seconds, spooled, series FROM studies WHERE id = ?", study)
    if not rows:
        raise SetupError(f"There is no job {study}")
    deliveries = database.run(
        """SELECT version, kind, destination, state, delivered, failures, problem
        FROM results JOIN objects ON result = results.id JOIN deliveries ON object = uid
        WHERE study = ? ORDER BY deliveries.id""",
        study,
    )
    job = _readable(dict(rows[0]))
    return job | {
        "series": json.loads(job["series"]),
        "deliveries": [_readable(dict(row)) for row in deliveries],
    }


def list_audit(database: Database, job: int | None, most: int) -> list[dict[str, Any]]:
    condition = "?1 IS NULL" if job is None else "job = ?1"
    rows = database.run(f"SELECT * FROM audit WHERE {condition} ORDER BY id DESC LIMIT ?", job, most)
    return [_readable(dict(row)) for row in reversed(rows)]


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    return row | {
        name: local_time(row[name]).isoformat() for name in ("changed", "delivered", "time") if row.get(name)
    }
