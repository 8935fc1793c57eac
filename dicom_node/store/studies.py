"""The job table: one row for each study, and the moves between its states."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from dicom_node.clock import DAY, Clock, local_time
from dicom_node.store.database import Database

if TYPE_CHECKING:
    from dicom_node.results.result import SeriesNote

RETRACTED = "retracted"


class State(StrEnum):
    RECEIVING = "receiving"
    QUEUED = "queued"
    ANALYSING = "analysing"
    ANSWERED = "answered"
    DECLINED = "declined"
    FAILED = "failed"


AT_REST = (State.ANSWERED, State.DECLINED, State.FAILED)


@dataclass(frozen=True)
class StudyKey:
    uid: str
    patient_id: str
    issuer: str
    accession: str
    study_date: str


@dataclass(frozen=True)
class Job:
    study: int
    patient_id: str
    study_date: str
    indications: dict[str, str]
    failures: int
    opened: float
    due: float
    claimed: float
    repeated: bool
    by_hand: bool
    purged: bool


@dataclass(frozen=True)
class Review:
    study: int
    due: float
    indications: dict[str, str]
    notice: str | None
    considered: list[str]


@dataclass(frozen=True)
class Studies:
    database: Database
    clock: Clock

    def open(self, key: StudyKey, indications: Mapping[str, str], *, names_patient: bool) -> int:
        """Note that images are arriving. An indication stays confirmed unless the patient changes."""
        (row,) = self.database.run(
            """INSERT INTO studies (uid, patient_id, accession, study_date, indications, state, opened, changed,
                enquiry, id)
            -- A known study's own id, or each of its batches would use up a job number.
            VALUES (?, ?, ?, ?, ?, ?, ?7, ?7, ?7, (SELECT id FROM studies WHERE uid = ?1))
            ON CONFLICT DO UPDATE SET patient_id = iif(?8, ?2, patient_id),
                accession = iif(?8, ?3, accession), study_date = iif(?8, ?4, study_date),
                indications = iif(?8 AND patient_id != ?2, ?5, json_patch(?5, indications)),
                opened = iif(state = ?6, opened, ?7), state = ?6, changed = ?7,
                failures = 0, reason = NULL, spooled = 1, enquiry = ?7
            RETURNING id""",
            *(key.uid, key.patient_id, key.accession, key.study_date.replace(".", "")),
            *(json.dumps(indications), State.RECEIVING, self.clock(), names_patient),
        )
        self.database.run(
            "INSERT OR IGNORE INTO patients VALUES (?, ?, ?)", key.patient_id, key.issuer, row[0]
        )
        return int(row[0])

    def arriving(self, opened_before: float) -> dict[str, int]:
        rows = self.database.run(
            "SELECT uid, id FROM studies WHERE state = ? AND opened <= ?", State.RECEIVING, opened_before
        )
        return {row["uid"]: row["id"] for row in rows}

    def requeue_interrupted(self) -> None:
        """For a moment when nothing is being analysed: a restart or a full disk left any such row behind."""
        self.database.run("UPDATE studies SET state = ? WHERE state = ?", State.QUEUED, State.ANALYSING)

    def enqueue(self, study: int, *, repeated: bool = False, by_hand: bool = False) -> None:
        self.database.run(
            """UPDATE studies SET state = ?, due = ?2, changed = ?2, repeated = ?, by_hand = by_hand OR ?,
            failures = 0 WHERE id = ?""",
            *(State.QUEUED, self.clock(), repeated, by_hand, study),
        )

    def claim(self) -> Job | None:
        """Today's and yesterday's studies go ahead of a backlog, but no study waits for more than a day."""
        now = self.clock()
        rows = self.database.run(
            """UPDATE studies SET state = ?, changed = ?2 WHERE id = (
                SELECT id FROM studies WHERE state = ? AND due <= ?2
                ORDER BY by_hand OR study_date >= ? OR study_date = '' OR due < ? DESC, due LIMIT 1
            ) RETURNING id AS study, patient_id, study_date, indications, failures, opened, due,
                changed AS claimed, repeated, by_hand, purged""",
            *(State.ANALYSING, now, State.QUEUED, f"{local_time(now - DAY):%Y%m%d}", now - DAY),
        )
        return Job(**{**rows[0], "indications": json.loads(rows[0]["indications"])}) if rows else None

    def finish(self, job: Job, state: State, reason: str | None, series: Sequence["SeriesNote"]) -> bool:
        """False if late images reopened the study meanwhile, which makes this analysis out of date."""
        notes = json.dumps([note.model_dump() for note in series])
        return bool(
            self.database.run(
                """UPDATE studies SET state = ?, reason = ?, series = ?, seconds = ?4 - changed, changed = ?4,
                by_hand = 0 WHERE id = ? AND state = ? RETURNING id""",
                *(state, reason, notes, self.clock(), job.study, State.ANALYSING),
            )
        )

    def fail(self, job: Job, reason: str, failures: int, retry_in: float | None) -> None:
        """Without `retry_in` the study is set aside."""
        self.database.run(
            """UPDATE studies SET state = ?, reason = ?, failures = ?, changed = ?4, due = ?4 + ?
            WHERE id = ? AND state = ?""",
            State.FAILED if retry_in is None else State.QUEUED,
            *(reason, failures, self.clock(), retry_in or 0, job.study, State.ANALYSING),
        )

    def note_considered(self, study: int, recipes: Sequence[str]) -> None:
        self.database.run("UPDATE studies SET considered = ? WHERE id = ?", json.dumps(recipes), study)

    def ask_review(self, study: int, seconds: float = 0) -> None:
        self.database.run("UPDATE studies SET review = ? WHERE id = ?", self.clock() + seconds, study)

    def review_within(self, study: int, seconds: float) -> None:
        """A review that is due sooner stays so."""
        due = self.clock() + seconds
        self.database.run(
            "UPDATE studies SET review = min(coalesce(review, ?1), ?1) WHERE id = ?", due, study
        )

    def due_for_review(self) -> list[Review]:
        rows = self.database.run(
            """SELECT id, review, indications, notice, considered FROM studies INDEXED BY studies_to_review
            WHERE review <= ? AND state IN (?, ?, ?) ORDER BY review LIMIT 20""",
            *(self.clock(), *AT_REST),
        )
        return [Review(row[0], row[1], json.loads(row[2]), row[3], json.loads(row[4])) for row in rows]

    def close_review(self, review: Review) -> bool:
        """False if something has happened to the study since the review began."""
        return bool(
            self.database.run(
                "UPDATE studies SET review = NULL WHERE id = ? AND review = ? AND state IN (?, ?, ?) RETURNING id",
                *(review.study, review.due, *AT_REST),
            )
        )
