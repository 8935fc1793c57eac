"""Handing queued studies to the worker, and recording what comes back."""

import json
import logging
import sqlite3
import threading
from dataclasses import dataclass, field
from pathlib import Path

from analysis.errors import HepanodeError, SetupError, Unavailable
from analysis.stopwatch import Step
from dicom_node.clock import DAY, local_time
from dicom_node.executors.task import Runner
from dicom_node.logs import where
from dicom_node.operations.refetch import fetch_again
from dicom_node.request import Outcome, Request
from dicom_node.results.result import Result
from dicom_node.store.audit import NODE, Action
from dicom_node.store.dossiers import dossier_for
from dicom_node.store.shelf import active_models, standing_models
from dicom_node.store.store import Store
from dicom_node.store.studies import RETRACTED, Job, State

log = logging.getLogger(__name__)

IDLE_SECONDS = 1.0
DISK_TROUBLE = sqlite3.OperationalError, OSError
# Our own objects may come back a little ahead of the images of the same batch.
SAME_BATCH_SECONDS = 600


@dataclass
class Dispatcher:
    store: Store
    runner: Runner
    wake: threading.Event = field(default_factory=threading.Event)
    stopping: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        while not self.stopping.is_set():
            self.wake.clear()
            try:
                self.store.studies.requeue_interrupted()
                while not self.stopping.is_set() and (job := self.store.studies.claim()):
                    self.handle(job)
            except DISK_TROUBLE as error:
                log.error("Cannot write to the data folder: %s", error)
            self.wake.wait(IDLE_SECONDS)

    def handle(self, job: Job) -> None:
        about, started = {"job": job.study}, self.store.clock()
        log.info("Analysing", extra=about)
        with self.store.folder.result_draft(job.study) as draft:
            try:
                outcome = self._outcome(job, draft)
            except Exception as error:  # noqa: BLE001 - whatever stops one study must not stop the others
                if not self.stopping.is_set():
                    self._fail(job, error)
                return
            try:
                said = self._record(job, outcome, draft)
            except DISK_TROUBLE:
                raise
            except Exception as error:  # noqa: BLE001 - likewise
                self._fail(job, error)
                return
        log.info("%s, after %.1f s", said, self.store.clock() - started, extra=about)

    def _outcome(self, job: Job, draft: Path) -> Outcome:
        config, previous = self.store.config, self.store.results.latest(job.study)
        if (days := config.listener.oldest_study_days) and not (previous or job.by_hand):
            oldest = f"{local_time(self.store.clock() - days * DAY):%Y%m%d}"
            if job.study_date and job.study_date < oldest:
                return Outcome(declined=f"the study is over {days} days old (listener.oldest_study_days)")
        request = Request(
            self.store.folder.images(job.study),
            draft,
            active_models(config),
            job.indications,
            previous,
            job.patient_id,
            afresh=job.by_hand,
            purged=job.purged,
            dossier=dossier_for(self.store, job.study),
            kept=self.store.folder.result(job.study, previous.version) if previous else None,
            to_keep=True,
            standing=standing_models(config, previous.features if previous else ()),
            may_wait=not job.by_hand and self._seconds_for_phases(job) > 0,
            organs_only=0 < job.failures == config.jobs.attempts - 1,
        )
        outcome = self.runner.run(request)
        return self._with_images(job, request, previous) if outcome.lacks_images and previous else outcome

    def _seconds_for_phases(self, job: Job) -> float:
        return job.opened + self.store.config.listener.phases_seconds - self.store.clock()

    def _with_images(self, job: Job, request: Request, previous: Result) -> Outcome:
        why = "the PACS no longer has all of it"
        try:
            fetch_again(self.store, job.study, previous)
        except HepanodeError as problem:
            why = "it could not be fetched from the PACS"
            log.warning(
                "Cannot fetch the images for their corrected outlines: %s", problem, extra={"job": job.study}
            )
        else:
            self.store.audit.record(NODE, Action.RECEIVED, job.study, "the images, fetched again")
            if not (outcome := self.runner.run(request)).lacks_images:
                return outcome
        cure = "Send the scan to the node again"
        return Outcome((previous.series,), unapplied=f"the node has deleted the scan, and {why}. {cure}")

    def _record(self, job: Job, outcome: Outcome, draft: Path) -> str:
        """Returns what to log."""
        store, result = self.store, outcome.result
        with store.database.transaction():
            standing = result or store.results.latest(job.study)
            if standing:
                state, reason = State.ANSWERED, RETRACTED if standing.retracted else standing.failure
            else:
                state, reason = State.DECLINED, outcome.declined
            if not store.studies.finish(job, state, reason, outcome.series):
                return "More images came meanwhile, so it will be analysed again"
            if outcome.considered is not None:
                store.studies.note_considered(job.study, outcome.considered)
            if outcome.awaits_phases:
                store.studies.review_within(job.study, max(self._seconds_for_phases(job), 0))
            if result or not standing:
                arriving = {} if job.by_hand else {Step.ARRIVING: job.due - job.opened}
                seconds = json.dumps({**arriving, Step.WAITING: job.claimed - job.due, **outcome.seconds})
                store.database.run("UPDATE studies SET timings = ? WHERE id = ?", seconds, job.study)
            if result or outcome.unapplied:
                store.database.run("UPDATE studies SET notice = ? WHERE id = ?", outcome.unapplied, job.study)
            if result:
                store.publish(job.study, result, outcome.written, draft)
                store.audit.record(NODE, Action.ANSWERED, job.study, f"version {result.version}")
                return f"Result v{result.version}"
            if outcome.unapplied and not outcome.awaits_phases:
                store.studies.ask_review(job.study)
            if job.repeated and not outcome.declined:
                store.deliveries.repeat(job.study, job.opened - SAME_BATCH_SECONDS)
        return "Its result still stands" if standing else f"Declined: {outcome.declined}"

    def _fail(self, job: Job, error: Exception) -> None:
        settings = self.store.config.jobs
        reason = str(error) if isinstance(error, HepanodeError) else where(error)
        # A full disk, a cluster that is down or a wrong set-up says nothing against the study.
        blameless = isinstance(error, Unavailable | SetupError)
        failures = job.failures + (not blameless)
        again = failures < settings.attempts
        self.store.studies.fail(
            job, reason, failures, settings.retry_delay(max(failures, 1)) if again else None
        )
        log.error("%s: %s", "Will be tried again" if again else "Set aside", reason, extra={"job": job.study})
        if blameless:  # the next study would fare no better
            self.stopping.wait(settings.first_retry_seconds)
