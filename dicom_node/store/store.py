"""The data folder and its tables, opened together."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from analysis.disk import make_folder, sync
from dicom_node.clock import Clock
from dicom_node.config import Config
from dicom_node.results.result import Result
from dicom_node.results.written import Written
from dicom_node.store.audit import Audit
from dicom_node.store.database import Database
from dicom_node.store.deliveries import Deliveries
from dicom_node.store.folders import DataFolder
from dicom_node.store.results import Results
from dicom_node.store.studies import Studies


@dataclass(frozen=True)
class Store:
    config: Config
    clock: Clock
    folder: DataFolder
    database: Database
    studies: Studies
    results: Results
    deliveries: Deliveries
    audit: Audit

    @property
    def low_on_disk(self) -> bool:
        return self.folder.free_gb() < self.config.limits.free_disk_gb

    def publish(self, study: int, result: Result, written: Sequence[Written], draft: Path) -> None:
        """Make the files in `draft` the study's next version, and queue them. Call it in a transaction."""
        final = self.folder.result(study, result.version)
        self.results.add(study, result, written)
        shutil.rmtree(final, ignore_errors=True)  # left by a transaction that never committed
        draft.rename(final)
        sync(final.parent)
        self.deliveries.drop_outdated(study)
        self.deliveries.plan(written, self.config.active_destinations)


@contextmanager
def open_store(config: Config, clock: Clock) -> Iterator[Store]:
    folder = DataFolder(config.data_dir)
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
            Audit(database, clock),
        )
