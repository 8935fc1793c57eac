"""Handing queued studies to the worker, and recording what comes back."""

import logging
import shutil
import sqlite3
import threading
from dataclasses import dataclass, field

from analysis.errors import HepanodeError
from dicom_node.config import Config
from dicom_node.executors.worker import Worker
from dicom_node.logs import where
from dicom_node.request import Outcome, Request
from dicom_node.store.folders import DataFolder
from dicom_node.store.results import Results
from dicom_node.store.shelf import Shelf, refuse_test_material
from dicom_node.store.studies import Job, State, Studies
from models.bundle import Bundle

log = logging.getLogger(__name__)

ROUTE = "the site's routing rule"
IDLE_SECONDS = 1.0
# Our own objects may come back a little ahead of the images of the same batch.
SAME_BATCH_SECONDS = 600


def active_models(config: Config) -> tuple[Bundle, ...]:
    models = Shelf(DataFolder(config.data_dir).models).active()
    for model in models:
        refuse_test_material(
            f"The model {model.name}", test_only=model.test_only, allowed=config.allow_test_material
        )
    return models


@dataclass
class Dispatcher:
    config: Config
    folder: DataFolder
    studies: Studies
    results: Results
    worker: Worker
    wake: threading.Event = field(default_factory=threading.Event)
    stopping: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        while not self.stopping.is_set():
            self.wake.clear()
            try:
                self.studies.requeue_interrupted()
                while not self.stopping.is_set() and (job := self.studies.claim()):
                    self.handle(job)
            except sqlite3.OperationalError as error:
                log.error("Cannot write to the database: %s", error)
            self.wake.wait(IDLE_SECONDS)

    def handle(self, job: Job) -> None:
        log.info("Job %d: analysing", job.study)
        started = self.studies.clock()
        try:
            request = self._request(job)
            outcome = self.worker.run(request)
        except Exception as error:  # noqa: BLE001 - whatever stops one study must not stop the others
            if not self.stopping.is_set():
                self._fail(job, str(error) if isinstance(error, HepanodeError) else where(error))
            return
        if not self._record(job, outcome):
            log.info("Job %d: more images arrived, so it will be analysed again", job.study)
            return
        said = outcome.declined or (
            f"result v{request.version}" if outcome.result else "its result still stands"
        )
        log.info("Job %d: %s, after %.1f s", job.study, said, self.studies.clock() - started)

    def _request(self, job: Job) -> Request:
        previous = self.results.latest(job.study)
        out = self.folder.result(job.study, previous.version + 1 if previous else 1)
        shutil.rmtree(out, ignore_errors=True)  # what an interrupted attempt left was never recorded or sent
        indications = dict.fromkeys(job.indications, ROUTE)
        images, models = self.folder.images(job.study), active_models(self.config)
        return Request(images, out, models, indications, previous, job.patient_id)

    def _record(self, job: Job, outcome: Outcome) -> bool:
        state = State.DECLINED if outcome.declined else State.ANSWERED
        reason = outcome.declined or (outcome.result.failure if outcome.result else None)
        with self.studies.database.transaction():
            if not self.studies.finish(job, state, reason, outcome.series):
                return False
            if outcome.result:
                self.results.add(job.study, outcome.result, outcome.written, self.config.destinations)
            elif job.repeated and not outcome.declined:
                self.results.repeat(job.study, job.opened - SAME_BATCH_SECONDS)
        return True

    def _fail(self, job: Job, reason: str) -> None:
        settings, failures = self.config.jobs, job.failures + 1
        again = failures < settings.attempts
        self.studies.fail(job, reason, settings.retry_delay(failures) if again else None)
        log.error(
            "Job %d: attempt %d failed%s: %s", job.study, failures, "" if again else ", set aside", reason
        )
