"""The data folder and its tables, opened together."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from analysis.disk import make_folder, sync
from dicom_node.clinical.batch import Batch, Withdrawal
from dicom_node.clock import Clock
from dicom_node.config import Config
from dicom_node.results.result import Result
from dicom_node.results.written import CORRECTION_FILES, SLICES_FILE, VIEWS_FILE, Kind, Written
from dicom_node.store.audit import Audit
from dicom_node.store.database import Database
from dicom_node.store.deliveries import Deliveries
from dicom_node.store.folders import DataFolder
from dicom_node.store.observations import ALIASES, Observations, entered_for
from dicom_node.store.results import Results
from dicom_node.store.studies import Studies
from models.clinical.observation import Person


@dataclass(frozen=True)
class Store:
    config: Config
    clock: Clock
    folder: DataFolder
    database: Database
    studies: Studies
    results: Results
    deliveries: Deliveries
    observations: Observations
    audit: Audit
    # What this process has last found wrong with a source, by its name. It is not stored.
    troubles: dict[str, str] = field(default_factory=dict)

    @property
    def low_on_disk(self) -> bool:
        return self.folder.free_gb() < self.config.limits.free_disk_gb

    def publish(self, study: int, result: Result, written: Sequence[Written], draft: Path) -> None:
        """Make the files in `draft` the study's next version, and queue them. Call it in a transaction."""
        final = self.folder.result(study, result.version)
        self.results.add(study, result, written)
        # A person's corrections outlive the images, and a revision goes on with the SEG that it refers to.
        before = self.folder.result(study, result.version - 1)
        carried = [] if result.retracted else list(before.glob(CORRECTION_FILES))
        for exam in filter(result.keeps, result.exams):
            seg, *pictures = (
                before / exam.file(name) for name in (Kind.SEG.file_name, VIEWS_FILE, SLICES_FILE)
            )
            carried += [path for path in (seg, *pictures) if path.exists()]
            if seg in carried:
                self.results.carry_on(study, result.version, exam.uid(Kind.SEG.word))
        for path in (path for path in carried if not (draft / path.name).exists()):
            (draft / path.name).hardlink_to(path)
        sync(draft)
        shutil.rmtree(final, ignore_errors=True)  # left by a transaction that never committed
        draft.rename(final)
        sync(final.parent)
        self.deliveries.drop_outdated(study, result.version)
        self.deliveries.plan(written, self.config.active_destinations)
        self._tell_later_studies(study, result)
        # What was entered while the study stood under another ID is not about that patient.
        former = self.database.run(
            """SELECT p.* FROM patients AS p JOIN studies AS s ON id = study
            WHERE id = ? AND p.patient_id != s.patient_id""",
            study,
        )
        self.observations.keep(
            Batch(withdrawals=[Withdrawal(Person(*row[:2]), entered_for(study)) for row in former])
        )

    def _tell_later_studies(self, study: int, result: Result) -> None:
        """Their reports compare with this one."""
        scanned = result.scanned.timestamp() if result.scanned else None
        (row,) = self.database.run(
            "UPDATE studies SET scanned = ? WHERE id = ? RETURNING patient_id",
            result.findings and scanned,
            study,
        )
        self.database.run(
            f"""{ALIASES} UPDATE studies SET review = :due
            WHERE patient_id IN (SELECT id FROM aliases) AND scanned > :scanned""",
            id=row[0],
            issuer=None,
            scanned=scanned,
            due=self.clock() + self.config.clinical.settle_seconds,
        )


@contextmanager
def open_store(config: Config, clock: Clock) -> Iterator[Store]:
    folder = DataFolder(config.data_dir)
    folder.check_owner()
    make_folder(folder.root)
    with closing(Database(folder.database)) as database:
        studies, results = Studies(database, clock), Results(database, clock)
        yield Store(
            config,
            clock,
            folder,
            database,
            studies,
            results,
            Deliveries(database, clock),
            Observations(database, clock, config.clinical.settle_seconds),
            Audit(database, clock),
        )
