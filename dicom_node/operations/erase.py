"""Erasing all that the node holds on one patient."""

import shutil

from analysis.errors import Declined, SetupError, TryLater
from dicom_node.store.audit import Action
from dicom_node.store.store import Store
from dicom_node.store.studies import State


def jobs_of(store: Store, patient_id: str, issuer: str | None) -> list[int]:
    """Each job that ever came under this ID."""
    rows = store.database.run(
        "SELECT study, issuer FROM patients WHERE patient_id = ? AND coalesce(?, issuer) = issuer",
        patient_id,
        issuer,
    )
    if not rows:
        raise Declined("the node holds no study of this patient")
    if len(issuers := {row["issuer"] for row in rows} - {""}) > 1:
        raise SetupError(
            f"Several issuers use this ID ({', '.join(sorted(issuers))}); choose one with --issuer"
        )
    return sorted({row["study"] for row in rows})


def erase(store: Store, jobs: list[int], actor: str) -> None:
    run = store.database.run
    with store.database.transaction():
        for job in jobs:
            if run(
                "SELECT 1 FROM studies WHERE id = ? AND state IN (?, ?)",
                job,
                State.RECEIVING,
                State.ANALYSING,
            ):
                raise TryLater(f"job {job} is being received or analysed; try again when it is done")
        # Files first: if this is cut short, the rows still lead a second run to what is left.
        for job in jobs:
            for folder in (store.folder.images(job), store.folder.results(job)):
                if folder.exists():
                    shutil.rmtree(folder)
            run("DELETE FROM studies WHERE id = ?", job)
            store.audit.record(actor, Action.ERASED, job)
    # The write-ahead log still holds the old pages.
    if run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise TryLater("the patient is erased, but traces stay in hepanode.db-wal until the node restarts")
