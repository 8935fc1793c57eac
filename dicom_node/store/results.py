"""Stored results and their deliveries: the durable half of the outbox."""

from collections.abc import Sequence
from dataclasses import dataclass

from dicom_node.clock import Clock
from dicom_node.config import Destination
from dicom_node.results.result import Result
from dicom_node.results.written import Kind, Written
from dicom_node.store.database import Database

# A PACS that routes a study whenever it changes would otherwise answer each repeat with another.
MOST_REPEATS = 3
BATCH = 30


@dataclass(frozen=True)
class Delivery:
    id: int
    study: int
    version: int
    kind: Kind
    sop_class: str
    failures: int


@dataclass(frozen=True)
class Results:
    database: Database
    clock: Clock

    def latest(self, study: int) -> Result | None:
        rows = self.database.run(
            "SELECT content FROM results WHERE study = ? ORDER BY version DESC LIMIT 1", study
        )
        return Result.model_validate_json(rows[0]["content"]) if rows else None

    def add(
        self, study: int, result: Result, written: Sequence[Written], peers: Sequence[Destination]
    ) -> None:
        run = self.database.run
        # What has not gone yet is out of date, and after a back-off it could even arrive last.
        run(
            """DELETE FROM deliveries WHERE delivered IS NULL
            AND object IN (SELECT uid FROM objects JOIN results ON results.id = result WHERE study = ?)""",
            study,
        )
        (row,) = run(
            "INSERT INTO results (study, version, content) VALUES (?, ?, ?) RETURNING id",
            *(study, result.version, result.model_dump_json()),
        )
        for item in written:
            run("INSERT INTO objects VALUES (?, ?, ?, ?)", item.uid, row[0], item.kind.name, item.sop_class)
            for peer in peers:
                run(
                    "INSERT INTO deliveries (object, destination, ae_title, due) VALUES (?, ?, ?, ?)",
                    *(item.uid, peer.name, peer.ae_title, self.clock()),
                )

    def follow_renames(self, peers: Sequence[Destination]) -> list[str]:
        """Re-address what waits for a destination that was renamed. Returns the names that are left over."""
        stranded = []
        waiting = self.database.run(
            "SELECT DISTINCT destination, ae_title FROM deliveries WHERE delivered IS NULL"
        )
        for name, title in (row for row in waiting if row[0] not in {peer.name for peer in peers}):
            heirs = [peer.name for peer in peers if peer.ae_title == title]
            heir, problem = (
                (heirs[0], None) if len(heirs) == 1 else (name, "the config has no such destination")
            )
            self.database.run(
                "UPDATE OR IGNORE deliveries SET destination = ?, problem = ? WHERE destination = ?",
                *(heir, problem, name),
            )
            stranded += [name] * (heir == name)
        return stranded

    def note_if_ours(self, sop_uid: str) -> bool:
        """Whether the node issued this UID. If so, the sender evidently holds that result."""
        rows = self.database.run("SELECT result FROM objects WHERE uid = ?", sop_uid)
        if rows:
            self.database.run("UPDATE results SET returned = ? WHERE id = ?", self.clock(), rows[0]["result"])
        return bool(rows)

    def repeat(self, study: int, unless_returned_since: float) -> None:
        """Send the study's latest objects once more, under the UIDs that they have."""
        self.database.run(
            """UPDATE deliveries SET delivered = NULL, due = ?, failures = 0, repeats = repeats + 1
            WHERE delivered IS NOT NULL AND repeats < ? AND object IN (
                SELECT uid FROM objects JOIN results ON results.id = result
                WHERE study = ?3 AND returned < ?
                    AND version = (SELECT max(version) FROM results WHERE study = ?3)
            )""",
            *(self.clock(), MOST_REPEATS, study, unless_returned_since),
        )

    def due(self, destination: str) -> list[Delivery]:
        rows = self.database.run(
            """SELECT deliveries.id, study, version, kind, sop_class, failures
            FROM deliveries JOIN objects ON object = uid JOIN results ON result = results.id
            WHERE destination = ? AND delivered IS NULL AND due <= ? ORDER BY due, deliveries.id LIMIT ?""",
            *(destination, self.clock(), BATCH),
        )
        return [Delivery(**{**dict(row), "kind": Kind[row["kind"]]}) for row in rows]

    def delivered(self, delivery: Delivery) -> None:
        self.database.run(
            "UPDATE deliveries SET delivered = ?, problem = NULL WHERE id = ?", self.clock(), delivery.id
        )

    def postpone(self, delivery: Delivery, problem: str, seconds: float) -> None:
        self.database.run(
            "UPDATE deliveries SET failures = failures + 1, problem = ?, due = ? WHERE id = ?",
            *(problem, self.clock() + seconds, delivery.id),
        )
