"""The job table: one row for each study, and the moves between its states."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from dicom_node.clock import Clock
from dicom_node.results.result import SeriesNote
from dicom_node.store.database import Database


class State(StrEnum):
    RECEIVING = "receiving"
    QUEUED = "queued"
    ANALYSING = "analysing"
    ANSWERED = "answered"
    DECLINED = "declined"
    FAILED = "failed"


@dataclass(frozen=True)
class StudyKey:
    uid: str
    patient_id: str
    accession: str
    study_date: str


@dataclass(frozen=True)
class Job:
    study: int
    patient_id: str
    indications: list[str]
    failures: int
    opened: float
    repeated: bool


@dataclass(frozen=True)
class Studies:
    database: Database
    clock: Clock

    def open(self, key: StudyKey, indications: Sequence[str], *, names_patient: bool) -> int:
        """Note that images are arriving, for a new study or one in any state."""
        (row,) = self.database.run(
            """INSERT INTO studies (uid, patient_id, accession, study_date, indications, state, opened,
                changed) VALUES (?, ?, ?, ?, ?, ?, ?7, ?7)
            ON CONFLICT (uid) DO UPDATE SET patient_id = iif(?8, ?2, patient_id),
                accession = iif(?8, ?3, accession), study_date = iif(?8, ?4, study_date),
                indications = ?5, state = ?6, opened = ?7, changed = ?7, failures = 0, reason = NULL
            RETURNING id""",
            *(key.uid, key.patient_id, key.accession, key.study_date),
            *(json.dumps(list(indications)), State.RECEIVING, self.clock(), names_patient),
        )
        return int(row["id"])

    def requeue_interrupted(self) -> None:
        """For a moment when nothing is being analysed: a restart or a full disk left any such row behind."""
        self.database.run("UPDATE studies SET state = ? WHERE state = ?", State.QUEUED, State.ANALYSING)

    def arriving(self) -> dict[str, int]:
        rows = self.database.run("SELECT uid, id FROM studies WHERE state = ?", State.RECEIVING)
        return {row["uid"]: row["id"] for row in rows}

    def enqueue(self, study: int, *, repeated: bool) -> None:
        self.database.run(
            "UPDATE studies SET state = ?, due = ?2, changed = ?2, repeated = ? WHERE id = ?",
            *(State.QUEUED, self.clock(), repeated, study),
        )

    def claim(self) -> Job | None:
        rows = self.database.run(
            """UPDATE studies SET state = ?, changed = ?2
            WHERE id = (SELECT id FROM studies WHERE state = ? AND due <= ?2 ORDER BY due LIMIT 1)
            RETURNING id, patient_id, indications, failures, opened, repeated""",
            *(State.ANALYSING, self.clock(), State.QUEUED),
        )
        if not rows:
            return None
        study, patient_id, indications, failures, opened, repeated = rows[0]
        return Job(study, patient_id, json.loads(indications), failures, opened, bool(repeated))

    def finish(self, job: Job, state: State, reason: str | None, series: Sequence[SeriesNote]) -> bool:
        """False if late images reopened the study meanwhile, which makes this analysis out of date."""
        notes = json.dumps([note.model_dump() for note in series])
        return bool(
            self.database.run(
                """UPDATE studies SET state = ?, reason = ?, series = ?, changed = ?
                WHERE id = ? AND state = ? RETURNING id""",
                *(state, reason, notes, self.clock(), job.study, State.ANALYSING),
            )
        )

    def fail(self, job: Job, reason: str, retry_in: float | None) -> None:
        """Count a failed attempt. Without `retry_in` the study is set aside."""
        self.database.run(
            """UPDATE studies SET state = ?, reason = ?, failures = failures + 1, changed = ?3, due = ?3 + ?
            WHERE id = ? AND state = ?""",
            State.FAILED if retry_in is None else State.QUEUED,
            *(reason, self.clock(), retry_in or 0, job.study, State.ANALYSING),
        )
