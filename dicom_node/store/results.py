"""Stored results and the UIDs that the node has issued."""

from collections.abc import Sequence
from dataclasses import dataclass

from dicom_node.clock import Clock
from dicom_node.results.result import Result
from dicom_node.results.written import Kind, Written
from dicom_node.store.database import Database


@dataclass(frozen=True)
class Results:
    database: Database
    clock: Clock

    def latest(self, study: int) -> Result | None:
        rows = self.database.run(
            "SELECT content FROM results WHERE study = ? ORDER BY version DESC LIMIT 1", study
        )
        return Result.model_validate_json(rows[0]["content"]) if rows else None

    def add(self, study: int, result: Result, written: Sequence[Written]) -> None:
        (row,) = self.database.run(
            """INSERT INTO results (study, version, created, seconds, content)
            SELECT id, ?2, ?3, ?3 - opened, ?4 FROM studies WHERE id = ?1 RETURNING id""",
            *(study, result.version, self.clock(), result.model_dump_json()),
        )
        for item in written:
            self.database.run(
                "INSERT INTO objects VALUES (?, ?, ?, ?, ?)",
                *(item.uid, row[0], item.kind.name, item.file_name, item.series_uid),
            )

    def carry_on(self, study: int, version: int, uid: str) -> None:
        """Count an object of an earlier version, and its deliveries, as this version's."""
        self.database.run(
            "UPDATE objects SET result = (SELECT id FROM results WHERE study = ? AND version = ?) WHERE uid = ?",
            *(study, version, uid),
        )

    def objects(self, study: int, version: int | None = None) -> list[Written]:
        rows = self.database.run(
            """SELECT kind, file_name, uid, series_uid FROM objects JOIN results ON results.id = result
            WHERE study = ? AND coalesce(?, version) = version ORDER BY objects.rowid""",
            *(study, version),
        )
        return [Written(Kind[kind], *rest) for kind, *rest in rows]

    def note_if_ours(self, sop_uid: str) -> bool:
        """Whether the node issued this UID. If so, the sender evidently holds that result."""
        rows = self.database.run("SELECT result FROM objects WHERE uid = ?", sop_uid)
        if rows:
            self.database.run("UPDATE results SET returned = ? WHERE id = ?", self.clock(), rows[0]["result"])
        return bool(rows)
