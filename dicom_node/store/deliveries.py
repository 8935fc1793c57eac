"""The durable half of the outbox: one row for each object and destination."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from dicom_node.clock import Clock
from dicom_node.config import Destination
from dicom_node.results.written import Kind, Written
from dicom_node.store.database import Database

# A PACS that routes a study whenever it changes would otherwise answer each repeat with another.
MOST_REPEATS = 3
BATCH = 30
STRANDED = "the config has no such destination"
ROWS = """SELECT deliveries.id, study, version, kind, file_name, uid, destination, state, failures, asks
    FROM deliveries JOIN objects ON object = uid JOIN results ON result = results.id"""
OF_STUDY = "SELECT uid FROM objects JOIN results ON results.id = result WHERE study = :study"


class Stage(StrEnum):
    WAITING = "waiting"
    ASKED = "awaiting commitment"
    DELIVERED = "delivered"
    COMMITTED = "committed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Delivery:
    id: int
    study: int
    version: int
    kind: Kind
    file_name: str
    uid: str
    destination: str
    state: str
    failures: int
    asks: int


@dataclass(frozen=True)
class Deliveries:
    database: Database
    clock: Clock

    def plan(self, written: Sequence[Written], destinations: Sequence[Destination]) -> int:
        """Queue objects for each destination that takes them, also if it has had them. Returns how many."""
        pairs = [(item, peer) for item in written for peer in destinations if peer.takes(item.kind)]
        for item, peer in pairs:
            self.database.run(
                """INSERT INTO deliveries (object, destination, address, state, due) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET state = ?4, due = ?5, failures = 0, asks = 0, problem = NULL""",
                *(item.uid, peer.name, peer.address, Stage.WAITING, self.clock()),
            )
        return len(pairs)

    def drop_outdated(self, study: int, version: int) -> None:
        """What has not gone when a new version comes is out of date, and could even arrive last."""
        self.database.run(
            f"""UPDATE deliveries SET state = iif(state = :waiting, :dropped, :delivered), due = NULL,
            problem = iif(state = :waiting, 'replaced before it was sent', NULL)
            WHERE due IS NOT NULL AND object IN ({OF_STUDY} AND kind != 'REJECTION' AND version < :version)""",
            version=version,
            study=study,
            waiting=Stage.WAITING,
            dropped=Stage.DROPPED,
            delivered=Stage.DELIVERED,
        )

    def hurry(self, study: int, destinations: Sequence[Destination]) -> int:
        """Try what is waiting now, and not at its next turn. Returns how many."""
        hurried = f"""UPDATE deliveries SET due = :now WHERE state = :waiting AND destination = :name
            AND object IN ({OF_STUDY}) RETURNING 1"""
        values = {"study": study, "now": self.clock(), "waiting": Stage.WAITING}
        return sum(len(self.database.run(hurried, name=peer.name, **values)) for peer in destinations)

    def repeat(self, study: int, unless_returned_since: float) -> None:
        """Send the study's latest objects once more, under the UIDs that they have."""
        self.database.run(
            f"""UPDATE deliveries SET state = :waiting, due = :now, failures = 0, asks = 0, repeats = repeats + 1
            WHERE state NOT IN (:waiting, :dropped) AND repeats < :most AND object IN (
                {OF_STUDY} AND returned < :since AND (whole OR kind = 'SR')
                AND version = (SELECT max(version) FROM results WHERE study = :study)
            )""",
            study=study,
            waiting=Stage.WAITING,
            dropped=Stage.DROPPED,
            now=self.clock(),
            most=MOST_REPEATS,
            since=unless_returned_since,
        )

    def follow_renames(self, destinations: Sequence[Destination]) -> list[str]:
        """Re-address what waits for a destination that was renamed. Returns the names that are left over."""
        run, stranded = self.database.run, []
        waiting = run("SELECT DISTINCT destination, address FROM deliveries WHERE due IS NOT NULL")
        for name, address in (row for row in waiting if row[0] not in {peer.name for peer in destinations}):
            heirs = [peer.name for peer in destinations if peer.address == address]
            if len(heirs) == 1:  # what the heir has a delivery of already is left over
                run(
                    "UPDATE OR IGNORE deliveries SET destination = ?, problem = NULL WHERE destination = ? AND due",
                    *(heirs[0], name),
                )
            # Nothing tries these again, so `due` keeps the time at which they were first found.
            if run(
                """UPDATE deliveries SET problem = ?, due = iif(problem IS ?1, due, ?)
                WHERE destination = ? AND due RETURNING 1""",
                *(STRANDED, self.clock(), name),
            ):
                stranded.append(name)
        return stranded

    def drop_stranded(self, name: str, before: float) -> int:
        """Give up what `follow_renames` has left over since `before`. Returns how many."""
        old = self._select("destination = ? AND due <= ? LIMIT ?", name, before, BATCH)
        for delivery in old:
            self.close(delivery, Stage.DROPPED, STRANDED)
        return len(old)

    def drop_unwanted(self, destination: Destination) -> None:
        """Give up the objects that have been taken off a destination's list."""
        for delivery in self._select("destination = ? AND due IS NOT NULL", destination.name):
            if not destination.takes(delivery.kind):
                self.close(delivery, Stage.DROPPED, "taken off the destination's objects")

    def due(self, destination: str) -> list[Delivery]:
        return self._select(
            "destination = ? AND due <= ? ORDER BY due, 1 LIMIT ?", destination, self.clock(), BATCH
        )

    def awaiting(self, transaction_uid: str, object_uid: str) -> list[Delivery]:
        return self._select(
            "object = ? AND transaction_uid = ? AND state = ?", object_uid, transaction_uid, Stage.ASKED
        )

    def close(self, delivery: Delivery, stage: Stage, note: str | None = None) -> None:
        self.database.run(
            """UPDATE deliveries SET state = ?, due = NULL, problem = ?,
            delivered = iif(?1 = ?3, delivered, coalesce(delivered, ?4)) WHERE id = ?""",
            *(stage, note, Stage.DROPPED, self.clock(), delivery.id),
        )

    def ask(self, delivery: Delivery, transaction_uid: str, patience: float) -> None:
        self.database.run(
            """UPDATE deliveries SET state = ?, transaction_uid = ?, asks = asks + 1, problem = NULL,
            delivered = coalesce(delivered, ?3), due = ?3 + ? WHERE id = ? AND due IS NOT NULL""",
            *(Stage.ASKED, transaction_uid, self.clock(), patience, delivery.id),
        )

    def postpone(self, delivery: Delivery, problem: str, seconds: float, *, send_again: bool = False) -> None:
        self.database.run(
            """UPDATE deliveries SET failures = failures + 1, problem = ?, due = ?, state = iif(?3, ?, state),
            asks = iif(?3, 0, asks) WHERE id = ? AND due IS NOT NULL""",
            *(problem, self.clock() + seconds, send_again, Stage.WAITING, delivery.id),
        )

    def _select(self, condition: str, *values: object) -> list[Delivery]:
        rows = self.database.run(f"{ROWS} WHERE {condition}", *values)
        return [Delivery(**{**row, "kind": Kind[row["kind"]]}) for row in rows]
