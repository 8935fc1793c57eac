"""Spooling each image, and queueing a study once it has gone quiet and its senders have hung up."""

import io
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pydicom import dcmread

from analysis.disk import make_folder, write_file
from analysis.errors import Declined
from analysis.series.files import declining, text
from dicom_node.store.folders import DataFolder
from dicom_node.store.results import Results
from dicom_node.store.studies import Studies, StudyKey

log = logging.getLogger(__name__)

KEYWORDS = (
    "Modality SOPInstanceUID SeriesInstanceUID StudyInstanceUID PatientID AccessionNumber StudyDate"
).split()


class Carrier(Protocol):
    """An association, which pynetdicom runs as a thread."""

    def is_alive(self) -> bool: ...


@dataclass
class Arrival:
    study: int
    last_image: float
    carriers: set[Carrier] = field(default_factory=set)
    repeated: bool = False
    patient_id: str | None = None


class Reception:
    """The database knows which studies are arriving and the spool which images; the rest need not survive."""

    def __init__(self, folder: DataFolder, studies: Studies, results: Results, quiet_seconds: float) -> None:
        self._folder, self._studies, self._results = folder, studies, results
        self._quiet_seconds = quiet_seconds
        self._clock = studies.clock
        self._lock = threading.Lock()
        self._arriving = {uid: Arrival(study, self._clock()) for uid, study in studies.arriving().items()}

    def receive(self, content: bytes, carrier: Carrier, indications: Sequence[str]) -> None:
        """Returns once the DICOM file in `content` is on the disk, and its study in the database."""
        with declining("its header cannot be read"):
            header = dcmread(io.BytesIO(content), stop_before_pixels=True, specific_tags=KEYWORDS)
            modality, sop_uid, series_uid, *key = (text(header, keyword) for keyword in KEYWORDS)
        study = StudyKey(*key)
        if not (sop_uid and series_uid and study.uid):
            raise Declined("it lacks a study, series or instance UID")
        if self._results.note_if_ours(sop_uid):
            return
        with self._lock:
            arrival = self._arriving.get(study.uid)
            # The latest CT image has the last word on whose study it is, as after a correction.
            is_ct = modality == "CT"
            if arrival is None or (is_ct and arrival.patient_id != study.patient_id):
                number = self._studies.open(study, indications, names_patient=is_ct)
                if arrival is None:
                    arrival = self._arriving[study.uid] = Arrival(number, self._clock())
                    log.info("Job %d: receiving", number)
                arrival.patient_id = study.patient_id if is_ct else None
            arrival.carriers.add(carrier)
            path = self._folder.image(arrival.study, sop_uid)
            make_folder(path.parent)
        arrival.repeated |= path.exists()
        write_file(path, content)
        arrival.last_image = self._clock()

    def queue_quiet(self) -> int:
        """Queue each study that is ready, and return how many were."""
        queued = 0
        with self._lock:
            for uid, arrival in list(self._arriving.items()):
                arrival.carriers = {carrier for carrier in arrival.carriers if carrier.is_alive()}
                if not arrival.carriers and self._clock() - arrival.last_image >= self._quiet_seconds:
                    self._studies.enqueue(arrival.study, repeated=arrival.repeated)
                    del self._arriving[uid]
                    queued += 1
        return queued
