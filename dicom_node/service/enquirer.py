"""Asking the FHIR server about each recent study's patient, from its first image on. Nothing waits for this."""

import logging
import threading
from dataclasses import dataclass
from datetime import date, timedelta

from analysis.errors import HepanodeError, Unavailable
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.resources import ORIGIN
from dicom_node.clinical.search import search_patient
from dicom_node.clock import DAY, local_time
from dicom_node.config import Fhir
from dicom_node.network.fhir import FhirServer, fhir_server
from dicom_node.store.shelf import active_models
from dicom_node.store.store import Store
from models.clinical.facts import LASTING
from models.clinical.matching import issuer_key

log = logging.getLogger(__name__)


@dataclass
class Enquirer:
    store: Store
    settings: Fhir
    codes: Codes
    stopping: threading.Event
    failures: int = 0
    resting_until: float = 0

    def ask_due(self) -> None:
        now, run = self.store.clock(), self.store.database.run
        due = "SELECT id, patient_id, study_date FROM studies WHERE enquiry <= ? ORDER BY enquiry LIMIT 50"
        if now < self.resting_until or not run(due, now):
            return
        may_yet_run = any(model.about.has_own_exam for model in active_models(self.store.config))
        run(
            "UPDATE studies SET enquiry = NULL WHERE enquiry <= ? AND (opened < ? OR (state = 'declined' AND NOT ?))",
            *(now, now - self.settings.follow_days * DAY, may_yet_run),
        )
        try:
            with fhir_server(self.settings, self.store.config.tls) as server:
                for row in run(due, now):
                    if not self.stopping.is_set():
                        self._ask(server, *row)
                        self.failures = 0
                        self.store.troubles.pop(ORIGIN, None)
        except Unavailable as problem:
            self.failures, self.store.troubles[ORIGIN] = self.failures + 1, str(problem)
            self.resting_until = self.store.clock() + self.store.config.jobs.retry_delay(self.failures)
            log.warning("Reports go out without data from FHIR for now: %s", problem)

    def _ask(self, server: FhirServer, study: int, patient_id: str, study_date: str) -> None:
        store, clinical = self.store, self.store.config.clinical
        # First, so that a patient whose search always times out goes to the back of the line.
        again = "UPDATE studies SET enquiry = ? WHERE id = ?"
        store.database.run(again, store.clock(), study)
        issuers = store.database.run(
            "SELECT issuer FROM patients WHERE study = ? AND patient_id = ?", study, patient_id
        )
        keys = {issuer_key(issuer, clinical.own_issuers) for (issuer,) in issuers}
        try:
            if patient_id and (not clinical.own_issuers or "" in keys):
                longest = max(
                    window.before
                    for name, window in clinical.window_of.items()
                    if name not in (*LASTING, "ast_upper_limit")
                )
                since = _day(study_date) or local_time(store.clock()).date()
                batch = search_patient(server, self.codes, patient_id, since - timedelta(days=longest + 1))
                with store.database.transaction():
                    if store.database.run(
                        "SELECT 1 FROM studies WHERE id = ?", study
                    ):  # not erased meanwhile
                        store.observations.keep(batch)
        except Unavailable:
            raise
        except HepanodeError as problem:
            log.warning("No data from FHIR: %s", problem, extra={"job": study})
        store.database.run(again, store.clock() + self.settings.poll_seconds, study)


def _day(text: str) -> date | None:
    try:
        return max(date.fromisoformat(text), date(1900, 1, 1))
    except ValueError:
        return None
