"""How much the node has done lately, and how quickly."""

import json
import statistics
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from dicom_node.store.audit import Action
from dicom_node.store.database import Database
from models.risk import Risk

DAYS_SHOWN, RECENT_STUDIES = 14, 200


@dataclass(frozen=True)
class Activity:
    """`seconds` are the median and 90th percentile from a study's first image to its first stored result."""

    per_day: dict[date, int]
    seconds: tuple[float, float] | None
    timed: int


def recent_activity(database: Database, today: date) -> Activity:
    days = [today - timedelta(days=back) for back in range(DAYS_SHOWN - 1, -2, -1)]
    count = "SELECT count(*) FROM results WHERE version = 1 AND created >= ? AND created < ?"
    per_day = {
        day: database.run(
            count, *(datetime.combine(edge, time.min).timestamp() for edge in (day, following))
        )[0][0]
        for day, following in pairwise(days)
    }
    latest = "SELECT seconds FROM results WHERE version = 1 ORDER BY created DESC LIMIT ?"
    taken = sorted(seconds for (seconds,) in database.run(latest, RECENT_STUDIES))
    return Activity(
        per_day, (statistics.median(taken), taken[len(taken) * 9 // 10]) if taken else None, len(taken)
    )


def recent_risks(database: Database, model: str) -> list[tuple[Risk, dict[str, float]]]:
    """What the model said of each of the latest studies that it saw, with their features."""
    rows = database.run(
        """SELECT json_extract(content, '$.risks'), json_extract(content, ?) FROM results WHERE id IN (
            SELECT (SELECT max(id) FROM results WHERE study = first.study) FROM results AS first
            WHERE version = 1 ORDER BY created DESC LIMIT ?
        ) ORDER BY id DESC""",
        *(f'$.features."{model}"', 2 * RECENT_STUDIES),
    )
    return [
        (Risk.model_validate(risk | {"contributions": ()}), json.loads(features))
        for risks, features in [row for row in rows if row[1]][:RECENT_STUDIES]
        for risk in json.loads(risks)
        if risk["model"] and risk["model"]["name"] == model
    ]


def last_delivery(database: Database, destination: str) -> float | None:
    return _time(database, "SELECT max(delivered) FROM deliveries WHERE destination = ?", destination)


def last_arrival(database: Database, ae_title: str) -> float | None:
    """Among the latest thousand arrivals."""
    latest = "SELECT actor, time FROM audit WHERE action = ? ORDER BY time DESC LIMIT 1000"
    return _time(
        database,
        f"SELECT max(time) FROM ({latest}) WHERE instr(actor, ?) = 1",
        Action.RECEIVED,
        f"{ae_title} at ",
    )


def last_value(database: Database, origin: str) -> float | None:
    """Among the latest thousand clinical values."""
    latest = "SELECT origin, received FROM observations ORDER BY id DESC LIMIT 1000"
    return _time(database, f"SELECT max(received) FROM ({latest}) WHERE instr(origin, ?) = 1", origin)


def _time(database: Database, query: str, *values: object) -> float | None:
    found: float | None = database.run(query, *values)[0][0]
    return found
