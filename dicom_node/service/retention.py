"""Deleting what is no longer needed: when its time is up, and sooner if the disk runs low."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.disk import DRAFT_PREFIX, draft_beside
from dicom_node.clock import DAY, HOUR
from dicom_node.results.written import CORRECTION_FILES, RESULT_FILE, Kind
from dicom_node.store.audit import Action
from dicom_node.store.observations import ENTERED
from dicom_node.store.store import Store
from dicom_node.store.studies import State

log = logging.getLogger(__name__)

MOST_PER_SWEEP, MOST_ROWS_PER_SWEEP = 50, 5000
LOW_DISK = "low disk"
# A sender that was refused in mid-series needs time to bring the rest.
YOUNGEST_IMAGES = HOUR
# A destination may have left the config by mistake, or only for a while.
STRANDED_DAYS = 7
UNDELIVERED = """EXISTS (SELECT 1 FROM results AS r JOIN objects ON result = r.id
    JOIN deliveries ON object = objects.uid WHERE r.study = {} AND deliveries.due IS NOT NULL)"""


@dataclass(frozen=True)
class Retention:
    """Nothing of a study goes while it is unanswered or set aside, and no result while it is on its way."""

    store: Store
    # The destinations that results wait for, and that the config no longer has.
    stranded: Sequence[str] = ()

    def sweep(self) -> None:
        store, days = self.store, self.store.config.retention
        for name in self.stranded:
            with store.database.transaction():
                if count := store.deliveries.drop_stranded(name, store.clock() - STRANDED_DAYS * DAY):
                    log.warning("Gave up %d object(s) for %r, which the config no longer has", count, name)
        for remove_one, kept_days, kept_when_low in (
            (self._images, days.image_days, YOUNGEST_IMAGES),
            (self._objects, days.result_days, 0),
        ):
            for _ in range(MOST_PER_SWEEP):
                low = store.low_on_disk
                age = min(kept_days * DAY, kept_when_low) if low else kept_days * DAY
                if not remove_one(store.clock() - age, LOW_DISK if low else "retention"):
                    break

    def sweep_clinical(self) -> None:
        days, now = self.store.config.retention, self.store.clock()
        fed = f"ref NOT LIKE '{ENTERED}%'"  # what was entered for a study stays with it
        for table, which, kept_days in (
            ("observations", f"lasting = 0 AND {fed}", days.clinical_days),
            ("observations", f"lasting = 1 AND {fed}", days.diagnosis_days),
            ("merges", "1", days.diagnosis_days),
        ):
            old = f"SELECT rowid FROM {table} WHERE {which} AND received < ? LIMIT {MOST_ROWS_PER_SWEEP}"
            self.store.database.run(f"DELETE FROM {table} WHERE rowid IN ({old})", now - kept_days * DAY)

    def clear_drafts(self) -> None:
        """For start-up: what a killed node was in the middle of writing or deleting."""
        folder, run = self.store.folder, self.store.database.run
        drafts = list(folder.root.glob(f"spool/{DRAFT_PREFIX}*"))
        for (study,) in run(
            "SELECT id FROM studies WHERE state IN (?, ?) OR review", State.ANALYSING, State.QUEUED
        ):
            drafts += folder.results(study).glob(f"{DRAFT_PREFIX}*")
        for draft in drafts:
            shutil.rmtree(draft, ignore_errors=True)

    def _images(self, before: float, why: str) -> bool:
        store, trash = self.store, draft_beside(self.store.folder.images(0))
        try:
            # Inside the transaction, so that no late image can reopen the study in between.
            with store.database.transaction():
                rows = store.database.run(
                    f"""SELECT id FROM studies INDEXED BY studies_spooled WHERE spooled AND changed <= ?
                    AND state IN (?, ?) AND (? OR NOT {UNDELIVERED.format("studies.id")})
                    ORDER BY changed LIMIT 1""",
                    *(before, State.ANSWERED, State.DECLINED, why == LOW_DISK),
                )
                for (study,) in rows:
                    if store.folder.images(study).exists():
                        store.folder.images(study).rename(trash)
                    store.database.run("UPDATE studies SET spooled = 0, purged = 1 WHERE id = ?", study)
                    store.audit.record(why, Action.DELETED, study, "images")
                    log.info("Deleted the images (%s)", why, extra={"job": study})
        finally:  # also if the disk is so full that the commit fails
            shutil.rmtree(trash, ignore_errors=True)
        return bool(rows)

    def _objects(self, before: float, why: str) -> bool:
        """The SR and result.json stay: a revision or retraction needs them. So do a person's corrections."""
        store = self.store
        with store.database.transaction():
            rows = store.database.run(
                f"""SELECT id, study, version FROM results WHERE whole AND created <= ?
                AND NOT {UNDELIVERED.format("results.study")} ORDER BY created LIMIT 1""",
                before,
            )
            for result, study, version in rows:
                for path in store.folder.result(study, version).glob("*"):
                    if path.name not in (Kind.SR.file_name, RESULT_FILE) and not path.match(CORRECTION_FILES):
                        path.unlink()
                store.database.run("UPDATE results SET whole = 0 WHERE id = ?", result)
                store.audit.record(why, Action.DELETED, study, f"all but the report of version {version}")
        return bool(rows)
