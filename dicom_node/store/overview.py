"""Read-only views of the job table, for people."""

import json
from typing import Any

from analysis.errors import SetupError
from dicom_node.clock import local_time
from dicom_node.store.database import Database

SUMMARY = "id, state, accession, study_date, changed, failures, reason"


def count_work(database: Database) -> dict[str, Any]:
    states = database.run("SELECT state, count(*) AS n FROM studies GROUP BY state")
    waiting = database.run(
        """SELECT destination, count(*) AS objects, max(problem) AS problem
        FROM deliveries WHERE delivered IS NULL GROUP BY destination"""
    )
    return {
        "studies": {row["state"]: row["n"] for row in states},
        "undelivered": [dict(row) for row in waiting],
    }


def list_jobs(database: Database, state: str | None, most: int) -> list[dict[str, Any]]:
    rows = database.run(
        f"SELECT {SUMMARY} FROM studies WHERE ?1 IS NULL OR state = ?1 ORDER BY id DESC LIMIT ?", state, most
    )
    return [_readable(dict(row)) for row in rows]


def show_job(database: Database, study: int) -> dict[str, Any]:
    rows = database.run(f"SELECT {SUMMARY}, uid, series FROM studies WHERE id = ?", study)
    if not rows:
        raise SetupError(f"There is no job {study}")
    deliveries = database.run(
        """SELECT version, kind, destination, delivered, failures, problem
        FROM results JOIN objects ON result = results.id JOIN deliveries ON object = uid
        WHERE study = ? ORDER BY deliveries.id""",
        study,
    )
    job = _readable(dict(rows[0]))
    return job | {
        "series": json.loads(job["series"]),
        "deliveries": [_readable(dict(row)) for row in deliveries],
    }


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    times = {name: local_time(row[name]).isoformat() for name in ("changed", "delivered") if row.get(name)}
    return row | times
