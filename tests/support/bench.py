"""Store, dispatcher and reviser together on SQLite, with outlines that are looked up and a clock to set."""

import io
import threading
from dataclasses import dataclass, field

from pydicom import dcmread

from analysis.outliners import NetworkOutliner
from dicom_node.answer import answer_study
from dicom_node.clinical.acknowledgement import Receiver
from dicom_node.clinical.codes import Codes
from dicom_node.clock import DAY, local_time
from dicom_node.config import Config
from dicom_node.intake.reception import Reception
from dicom_node.intake.source import Source
from dicom_node.service.dispatcher import Dispatcher
from dicom_node.service.enquirer import Enquirer
from dicom_node.service.retention import Retention
from dicom_node.service.reviser import Reviser
from dicom_node.store.deliveries import Stage
from tests.support.clinical import (
    FULL_MODEL,
    WOMAN,
)
from tests.support.node import write_config
from tests.support.scans import KnownLabels, phantom, slices_of

CODES = Codes.load(None)
SLICES = slices_of(**WOMAN)
MEAN_ONLY = {
    name: predictor.model_copy(update={"terms": predictor.terms[:1] + predictor.terms[3:]})
    for name, predictor in FULL_MODEL.predictors.items()
}
MODEL = FULL_MODEL.model_copy(update=MEAN_ONLY)


@dataclass
class Bench:
    folder: object
    now: float = 1.8e9
    analyses: int = 0
    parts: list = field(default_factory=list)

    def run(self, request):
        engine = KnownLabels(phantom().labels)
        outcome = answer_study(request, self.store.config, NetworkOutliner(engine), local_time(self.now))
        self.analyses += bool(engine.calls)
        self.parts += [part for part, _ in engine.calls]
        return outcome

    def scan(self, datasets=SLICES, indications=()):
        reception, source = Reception(self.store), Source("PACS", lambda: False, indications)
        for dataset in datasets:
            dataset.save_as(content := io.BytesIO(), enforce_file_format=True)
            reception.receive(content.getvalue(), source)
        self.now += 1
        reception.queue_ready()
        Dispatcher(self.store, self).handle(job := self.store.studies.claim())
        return self.settle(job.study)

    def tell(self, *blocks):
        for block in blocks:
            assert b"MSA|AA" in Receiver(CODES, self.store.observations.keep).answer(block, "here", [None])
        return self.settle()

    def settle(self, job=1, seconds=31):
        self.now += seconds
        Reviser(self.store).revise_due()
        assert not self.store.studies.due_for_review()
        return self.store.results.latest(job)

    def ask(self, fhir, **more):
        clinical = {"fhir": fhir | more}
        settings = Config.read(write_config(self.folder, clinical=clinical)).clinical.fhir
        self.now += settings.poll_seconds
        Enquirer(self.store, settings, CODES, threading.Event()).ask_due()
        return self.settle()

    def path(self, kind, job=1):
        return self.store.folder.result(job, self.store.results.latest(job).version) / kind.file_name

    def object(self, kind, job=1):
        return dcmread(self.path(kind, job))

    def deliver(self):
        due = self.store.deliveries.due("pacs")
        for delivery in due:
            assert (self.store.folder.result(delivery.study, delivery.version) / delivery.file_name).exists()
            self.store.deliveries.close(delivery, Stage.DELIVERED)
        return sorted(delivery.kind.name for delivery in due)

    def age(self, days):
        self.deliver()
        self.now += days * DAY
        Retention(self.store).sweep()
        Retention(self.store).sweep_clinical()
