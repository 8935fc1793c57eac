"""Starting the sources of clinical data that the config names."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from analysis.errors import Unavailable
from dicom_node.clinical.acknowledgement import ERROR, Receiver, acknowledgement
from dicom_node.clinical.batch import Batch
from dicom_node.clinical.codes import Codes
from dicom_node.network.mllp import LARGEST_MESSAGE_BYTES, mllp_listening
from dicom_node.network.tls import tls_context
from dicom_node.service.drop_folder import DropFolder
from dicom_node.service.enquirer import Enquirer
from dicom_node.store.store import Store


@contextmanager
def clinical_sources(store: Store, stopping: threading.Event) -> Iterator[list[Callable[[], None]]]:
    """Listens for HL7 inside the block, and gives the tasks that poll the other sources."""
    config, settings = store.config, store.config.clinical
    codes, tasks = Codes.load(settings.codes), []

    def keep(batch: Batch) -> None:
        if not (batch.entries or batch.merges or batch.withdrawals or batch.now_final):
            return
        if store.folder.free_gb() < config.limits.free_disk_gb / 8:
            raise Unavailable("the disk is full")
        with store.database.transaction():
            store.observations.keep(batch)

    if settings.fhir:
        tasks.append(Enquirer(store, settings.fhir, codes, stopping).ask_due)
    if settings.drop_folder:
        tasks.append(DropFolder(store, settings.drop_folder, codes).take_files)
    with ExitStack() as stack:
        if settings.hl7:
            tls = tls_context(config.tls, server=True) if config.tls and settings.hl7.tls else None
            too_large = acknowledgement(None, ERROR, f"the message is over {LARGEST_MESSAGE_BYTES} bytes")
            stack.enter_context(mllp_listening(settings.hl7, tls, Receiver(codes, keep).answer, too_large))
        yield tasks
