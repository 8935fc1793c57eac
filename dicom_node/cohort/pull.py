"""Fetching a cohort's studies, one at a time and under an AE title that the live node does not answer to."""

import io
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from pydicom import dcmread

from analysis.disk import DRAFT_PREFIX, make_folder, staged_folder
from analysis.errors import Declined, HepanodeError, SetupError, TryLater
from analysis.series.files import declining, text
from dicom_node.cohort.archive import Archive
from dicom_node.config import Config, Listener
from dicom_node.network.listener import listening
from dicom_node.network.retrieve import FIND, GET, MOVE, session_with
from dicom_node.network.sender import accepts
from dicom_node.store.folders import safe_name
from models.cohort.record import Record

ANY_WAY = [GET, MOVE]
# A PACS that fails this often in a row is down or overloaded, and more requests would not help it.
MOST_FAILURES_IN_A_ROW = 3


@dataclass
class Inbox:
    """Takes the images of the one study that is being fetched."""

    study: str = ""
    folder: Path = field(default_factory=Path)

    def receive(self, content: bytes, *_: object) -> None:
        with declining("its header cannot be read"):
            header = dcmread(io.BytesIO(content), stop_before_pixels=True)
        if not self.study or text(header, "StudyInstanceUID") != self.study:
            raise Declined("it is not of the study that was asked for")
        (self.folder / f"{safe_name(text(header, 'SOPInstanceUID'))}.dcm").write_bytes(content)


def pull(
    records: Sequence[Record],
    config: Config,
    out: Path,
    method: str | None,
    progress: Callable[[int, int], None],
    modality: str,
) -> Iterator[tuple[Record, HepanodeError]]:
    """Yields each study that could not be fetched, and why. `method` is "get", "move", or None for either."""
    make_folder(out)
    for draft in out.glob(f"{DRAFT_PREFIX}*"):  # what a killed run left
        shutil.rmtree(draft)
    archive = Archive.index(out)
    wanted = [record for record in records if not archive.studies_of(record)]
    models = {"get": [GET], "move": [MOVE], None: ANY_WAY}[method]
    failures = 0
    for done, record in enumerate(wanted):
        progress(len(records) - len(wanted) + done, len(records))
        time.sleep(config.cohort.pause_seconds * bool(done))
        try:
            key = (
                ("StudyInstanceUID", record.study_uid)
                if record.study_uid
                else ("AccessionNumber", record.accession)
            )
            pull_study(key, config, models, out, modality)
            failures = 0
        except (Declined, TryLater) as problem:
            failures += isinstance(problem, TryLater)
            if failures == MOST_FAILURES_IN_A_ROW:
                raise TryLater(
                    f"{problem}. What was fetched is kept; run the command again to go on"
                ) from problem
            yield record, problem
    progress(len(records), len(records))


def pull_study(
    key: tuple[str, str], config: Config, models: list[str], out: Path, modality: str = "CT"
) -> None:
    """`key` is a DICOM keyword and its value. The study's folder appears in `out` once it is whole."""
    settings, inbox = config.cohort, Inbox()
    peer = settings.pacs or next(
        filter(None, (destination.peer for destination in config.destinations)), None
    )
    if peer is None:
        raise SetupError("cohort.pacs: the config names neither this nor a DICOM destination to query")
    with ExitStack() as stack:
        session = stack.enter_context(
            session_with(peer, settings.ae_title, config.tls, models, inbox.receive)
        )
        model = next((model for model in models if accepts(session.association, model)), None)
        if model is None or not accepts(session.association, FIND):
            raise SetupError(
                f"{peer.ae_title} does not let {settings.ae_title} query and retrieve; enter it there"
            )
        study = session.find_study(*key)
        series = session.find_series(study, modality)
        inbox.folder = stack.enter_context(staged_folder(out / safe_name(study), may_exist=True))
        inbox.study = study
        if model == MOVE:
            own = Listener(
                ae_title=settings.ae_title, host=config.listener.host, port=settings.port, tls=peer.tls
            )
            as_receiver = {"listener": own, "senders": (peer, *config.senders), "destinations": ()}
            stack.enter_context(listening(config.model_copy(update=as_receiver), inbox.receive))
        sent = sum(session.fetch(model, study, uid) for uid in series)
        arrived = len(list(inbox.folder.iterdir()))
        if arrived < max(sent, 1):
            raise TryLater(f"the PACS says that it sent {sent} images, but {arrived} arrived")
