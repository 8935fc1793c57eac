"""Erasing all that the node holds on one patient."""

import json
import shutil
from dataclasses import dataclass
from functools import partial

from analysis.errors import Declined, SetupError, TryLater
from dicom_node.store.audit import Action
from dicom_node.store.observations import ALIASES
from dicom_node.store.store import Store
from dicom_node.store.studies import State
from models.clinical.matching import issuer_key

THEIRS = """SELECT {columns} FROM aliases JOIN {table} AS t ON {id} = aliases.id
    AND (aliases.issuer IS NULL OR {issuer} = aliases.issuer OR ({issuer} = '' AND :own))"""


@dataclass(frozen=True)
class Holdings:
    """The numbers of one patient's jobs, clinical values and merges."""

    jobs: list[int]
    values: list[int]
    merges: list[int]


def holdings_of(store: Store, patient_id: str, issuer: str | None) -> Holdings:
    """All that ever came under this ID, or under one that was merged with it."""
    key = partial(issuer_key, own_issuers=store.config.clinical.own_issuers)
    own, issuers = not key(issuer or ""), set[str]()

    def theirs(
        table: str, number: str, id_column: str = "patient_id", issuer_column: str = "issuer"
    ) -> list[int]:
        columns = f"t.{number}, t.{id_column}, t.{issuer_column}"
        query = THEIRS.format(columns=columns, table=table, id=f"t.{id_column}", issuer=f"t.{issuer_column}")
        rows = store.database.run(
            f"{ALIASES} {query}", id=patient_id, issuer=None if own else issuer, own=own
        )
        if issuer is not None and own:
            rows = [row for row in rows if row[1] != patient_id or not key(row[2])]
        issuers.update(row[2] for row in rows if row[1] == patient_id and row[2])
        return sorted({row[0] for row in rows})

    found = Holdings(
        theirs("patients", "study"),
        theirs("observations", "id"),
        theirs("merges", "rowid", "gone", "gone_issuer"),
    )
    if not (found.jobs or found.values or found.merges):
        raise Declined("the node holds nothing on this patient")
    if len(set(map(key, issuers))) > 1:
        raise SetupError(
            f"Several issuers use this ID ({', '.join(sorted(issuers))}); choose one with --issuer"
        )
    return found


def erase(store: Store, holdings: Holdings, actor: str) -> None:
    run = store.database.run
    with store.database.transaction():
        for job in holdings.jobs:
            if run(
                "SELECT 1 FROM studies WHERE id = ? AND state IN (?, ?)",
                job,
                State.RECEIVING,
                State.ANALYSING,
            ):
                raise TryLater(f"job {job} is being received or analysed; try again when it is done")
        # Files first: if this is cut short, the rows still lead a second run to what is left.
        for job in holdings.jobs:
            for folder in (store.folder.images(job), store.folder.results(job)):
                if folder.exists():
                    shutil.rmtree(folder)
            run("DELETE FROM studies WHERE id = ?", job)
            store.audit.record(actor, Action.ERASED, job)
        for table, numbers in (("observations", holdings.values), ("merges", holdings.merges)):
            run(f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))", json.dumps(numbers))
        if holdings.values:
            store.audit.record(actor, Action.ERASED, None, f"{len(holdings.values)} clinical value(s)")
    # The write-ahead log still holds the old pages.
    if run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise TryLater("the patient is erased, but traces stay in hepanode.db-wal until the node restarts")
