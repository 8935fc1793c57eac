"""The one store of dated clinical values, whatever their source."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from dicom_node.clinical.batch import NOT_FINAL, Batch, Withdrawal
from dicom_node.clock import Clock
from dicom_node.store.database import Database
from models.clinical.facts import LASTING
from models.clinical.observation import CANCELLED, Entry, Merge, Observation, Person

STRUCK = "struck out by an operator"
# Each ID that merges lead to from :id. With :issuer NULL, from that ID under every issuer.
# A table's issuer stands on the left of each comparison, since that side decides to ignore letter case.
ALIASES = """WITH RECURSIVE aliases (id, issuer) AS (
    SELECT :id, :issuer
    UNION SELECT kept, kept_issuer FROM merges, aliases
        WHERE gone = id AND (issuer IS NULL OR '' IN (issuer, gone_issuer) OR gone_issuer = issuer)
    UNION SELECT gone, gone_issuer FROM merges, aliases
        WHERE kept = id AND (issuer IS NULL OR '' IN (issuer, kept_issuer) OR kept_issuer = issuer)
)"""
KEEP = """INSERT INTO observations (patient_id, issuer, born, sex, ref, name, lasting, value, bound, problem, time,
        whole_day, origin, issued, received)
    VALUES (:id, :issuer, :born, :sex, :ref, :name, :lasting, :value, :bound, :problem, :time, :whole_day, :origin,
        :issued, :now)
    ON CONFLICT DO UPDATE SET born = :born, sex = :sex, value = :value, bound = :bound, problem = :problem,
        origin = :origin, issued = :issued, received = :now, struck = struck AND value IS :value,
        time = iif(:undated AND value IS :value, min(time, :time), :time),
        whole_day = iif(:undated AND value IS :value AND time <= :time, whole_day, :whole_day)
    WHERE issued <= :issued AND ((born, sex, value, bound, problem) IS NOT (:born, :sex, :value, :bound, :problem)
        OR time > :time OR (time < :time AND NOT :undated))
    RETURNING 1"""


ENTERED = "entered for job "


def entered_for(job: int) -> str:
    """How the refs of what an operator has entered for a study begin."""
    return f"{ENTERED}{job} "


@dataclass(frozen=True)
class Observations:
    """A change asks for a review of the patient's studies, once no other has followed for `settle_seconds`."""

    database: Database
    clock: Clock
    settle_seconds: float

    def keep(self, batch: Batch) -> int:
        """Returns how many values are new or changed. Call it in a transaction."""
        now, run = self.clock(), self.database.run
        # A sender's clock that is ahead must not lock its corrections out.
        issued = min(batch.issued or now, now)
        stated = {entry.observation.ref for entry in batch.entries}
        changed = [w.person.id for w in batch.withdrawals for _ in self._withdraw(w, stated, issued)]
        changed += [e.person.id for e in batch.entries if run(KEEP, **_row(e, batch), issued=issued, now=now)]
        final = """UPDATE observations SET problem = NULL, issued = ?1, received = ? WHERE issued <= ?1
            AND (patient_id, issuer, ref, problem) = (?, ?, ?, ?) AND value IS NOT NULL RETURNING 1"""
        changed += [
            p.id for p, ref in batch.now_final if run(final, issued, now, p.id, p.issuer, ref, NOT_FINAL)
        ]
        self._review({*changed, *(merge.kept.id for merge in batch.merges if self._merge(merge))})
        return len(changed)

    def _merge(self, merge: Merge) -> bool:
        """Whether it is news."""
        ids = merge.gone.id, merge.gone.issuer, merge.kept.id, merge.kept.issuer
        row = (*ids, _text(merge.kept.born), merge.kept.sex)
        known = self.database.run(
            "SELECT 1 FROM merges WHERE (gone, gone_issuer, kept, kept_issuer, born, sex) IS (?, ?, ?, ?, ?, ?)",
            *row,
        )
        self.database.run("INSERT OR REPLACE INTO merges VALUES (?, ?, ?, ?, ?, ?, ?)", *row, self.clock())
        return not known

    def _withdraw(self, which: Withdrawal, stated: set[str], issued: float) -> list[int]:
        rows = self.database.run(
            """SELECT id, ref, issued, problem FROM observations WHERE patient_id = ? AND issuer = ?
            AND ref BETWEEN ?3 AND ?3 || char(1114111) AND (lasting OR time >= coalesce(?, time))""",
            *(which.person.id, which.person.issuer, which.prefix, which.since),
        )
        gone = [
            number
            for number, ref, said, problem in ([] if which.if_sole and len(rows) > 1 else rows)
            if ref.endswith(which.suffix) and ref not in stated and said <= issued and problem != CANCELLED
        ]
        for number in gone:
            self.database.run(
                "UPDATE observations SET value = NULL, bound = '', problem = ?, issued = ?, received = ? WHERE id = ?",
                *(CANCELLED, issued, self.clock(), number),
            )
        return gone

    def unmerge(self, patient_id: str) -> int:
        """Undo each merge of this ID, and return how many there were. Call it in a transaction."""
        self._review([patient_id])
        return len(self.database.run("DELETE FROM merges WHERE ? IN (gone, kept) RETURNING 1", patient_id))

    def strike(self, number: int) -> bool:
        """Put one value out of use, until its source changes it. Call it in a transaction."""
        rows = self.database.run(
            "UPDATE observations SET struck = 1 WHERE id = ? RETURNING patient_id", number
        )
        self._review(row[0] for row in rows)
        return bool(rows)

    def under(self, patient_id: str) -> list[Entry]:
        """In order of arrival: all under this ID or one merged with it, from any issuer."""
        rows = self.database.run(
            f"{ALIASES} SELECT *, id AS number FROM observations "
            "WHERE patient_id IN (SELECT id FROM aliases) ORDER BY received, 1",
            id=patient_id,
            issuer=None,
        )
        return [_entry(row) for row in rows]

    def holds(self, value: Observation) -> bool:
        return bool(self.database.run("SELECT 1 FROM observations WHERE id = ?", value.number))

    def merges_of(self, patient_id: str) -> list[Merge]:
        rows = self.database.run(
            f"{ALIASES} SELECT * FROM merges WHERE gone IN (SELECT id FROM aliases)",
            id=patient_id,
            issuer=None,
        )
        return [
            Merge(
                Person(r["kept"], r["kept_issuer"], _day(r["born"]), r["sex"]),
                Person(r["gone"], r["gone_issuer"]),
            )
            for r in rows
        ]

    def _review(self, patient_ids: Iterable[str]) -> None:
        for number in patient_ids:
            self.database.run(
                f"{ALIASES} UPDATE studies SET review = :due WHERE patient_id IN (SELECT id FROM aliases)",
                id=number,
                issuer=None,
                due=self.clock() + self.settle_seconds,
            )


def _row(entry: Entry, batch: Batch) -> dict[str, object]:
    person, found = entry.person, entry.observation
    return dict(found) | {
        "id": person.id,
        "issuer": person.issuer,
        "born": _text(person.born),
        "sex": person.sex,
        "time": found.time.timestamp(),
        "lasting": found.name in LASTING,
        "undated": found.ref in batch.undated,
    }


def _entry(row: sqlite3.Row) -> Entry:
    stored = {name: row[name] for name in Observation.model_fields}
    stored["time"] = datetime.fromtimestamp(row["time"]).astimezone()
    problem = STRUCK if row["struck"] else row["problem"]
    observation = Observation(**stored | ({"value": None, "problem": problem} if problem else {}))
    return Entry(Person(row["patient_id"], row["issuer"], _day(row["born"]), row["sex"]), observation)


def _text(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
