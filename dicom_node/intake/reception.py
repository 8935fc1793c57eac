"""Spooling each image, and queueing a study once it has gone quiet and its senders have hung up."""

import logging
import threading
from collections import Counter
from dataclasses import dataclass, field

from analysis.disk import make_folder, write_file
from analysis.errors import Declined, Unavailable
from dicom_node.clock import HOUR
from dicom_node.intake.label import read_label
from dicom_node.intake.source import Source
from dicom_node.store.audit import Action
from dicom_node.store.store import Store
from dicom_node.store.studies import StudyKey

log = logging.getLogger(__name__)

# A study that never goes quiet is analysed as it stands after this long; what comes later reopens it.
LONGEST_ARRIVAL = 6 * HOUR


@dataclass
class Arrival:
    study: int
    opened: float
    last_image: float
    patient_id: str | None = None
    sources: set[Source] = field(default_factory=set)
    images: Counter[str] = field(default_factory=Counter)
    writing: int = 0
    repeated: bool = False


class Reception:
    """The database knows which studies are arriving and the spool which images; the rest need not survive."""

    def __init__(self, store: Store) -> None:
        self._store, self._clock = store, store.clock
        self._lock = threading.Lock()
        self._arriving: dict[str, Arrival] = {}

    def adopt(self, older_than: float = 0) -> None:
        """Take over studies that a node or a `submit` was receiving when it ended."""
        now = self._clock()
        with self._lock:
            for uid, study in self._store.studies.arriving(now - older_than).items():
                self._arriving.setdefault(uid, Arrival(study, now, now))

    def receive(self, content: bytes, source: Source) -> None:
        """Returns once the DICOM file in `content` is on the disk, and its study in the database."""
        sop_uid, series_uid, study, is_scan = read_label(content)
        limits = self._store.config.limits
        if not (sop_uid and series_uid and study.uid):
            raise Declined("it lacks a study, series or instance UID")
        if self._store.results.note_if_ours(sop_uid):
            return
        # A study that is arriving may use most of the reserve, so that it is not cut in two.
        if self._store.folder.free_gb() < limits.free_disk_gb / (4 if study.uid in self._arriving else 1):
            raise Unavailable(f"less than {limits.free_disk_gb:g} GB of disk is free (limits.free_disk_gb)")
        with self._lock:
            arrival = self._register(study, source, names_patient=is_scan)
            path = self._store.folder.image(arrival.study, sop_uid)
            make_folder(path.parent)
            if path.exists():
                arrival.repeated = True
            elif arrival.images[series_uid] >= limits.series_images:
                raise Declined(f"its series has over {limits.series_images} images (limits.series_images)")
            else:
                arrival.images[series_uid] += 1
            arrival.writing += 1
        try:
            write_file(path, content, cached=False)
        finally:
            with self._lock:
                arrival.writing, arrival.last_image = arrival.writing - 1, self._clock()

    def _register(self, study: StudyKey, source: Source, *, names_patient: bool) -> Arrival:
        arrival, now = self._arriving.get(study.uid), self._clock()
        # The latest CT or MR image has the last word on whose study it is, as after a correction.
        if (
            arrival
            and source in arrival.sources
            and (not names_patient or arrival.patient_id == study.patient_id)
        ):
            return arrival
        with self._store.database.transaction():
            indications = dict.fromkeys(source.indications, source.vouched_by)
            number = self._store.studies.open(study, indications, names_patient=names_patient)
            # Some senders open an association for each image.
            if arrival is None or source.name not in {known.name for known in arrival.sources}:
                self._store.audit.record(source.name, Action.RECEIVED, number)
                log.info("Receiving from %s", source.name, extra={"job": number})
        arrival = self._arriving.setdefault(study.uid, Arrival(number, now, now))
        arrival.sources.add(source)
        arrival.patient_id = study.patient_id if names_patient else arrival.patient_id
        return arrival

    def queue_ready(self, *, by_hand: bool = False) -> list[int]:
        """Queue each study that is ready, or with `by_hand` all, and return their numbers."""
        queued = []
        with self._lock:
            for uid, arrival in list(self._arriving.items()):
                if by_hand or self._is_ready(arrival):
                    self._store.studies.enqueue(arrival.study, repeated=arrival.repeated, by_hand=by_hand)
                    queued.append(self._arriving.pop(uid).study)
        return queued

    def _is_ready(self, arrival: Arrival) -> bool:
        settings, now = self._store.config.listener, self._clock()
        # An association that goes on with other studies holds this one back no longer than an idle one would.
        held = settings.idle_seconds if any(source.is_open() for source in arrival.sources) else 0
        quiet = now - arrival.last_image >= settings.quiet_seconds + held
        return not arrival.writing and (quiet or now - arrival.opened >= LONGEST_ARRIVAL)
