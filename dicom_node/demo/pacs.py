"""The smallest thing that can stand in for a PACS: it sends a series, and keeps what it is sent."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

from pydicom import Dataset
from pydicom.uid import CTImageStorage
from pynetdicom import evt

from dicom_node.config import Destination, Peer
from dicom_node.network.entity import TUNING, accept_storage, new_entity
from dicom_node.network.sender import associated, store

TITLE = "PACS"
LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def small_pacs(received: SimpleQueue[Dataset]) -> Iterator[Destination]:
    def keep(event: evt.Event) -> int:
        event.dataset.file_meta = event.file_meta
        received.put(event.dataset)
        return 0

    entity = new_entity(TITLE)
    handlers = [TUNING, (evt.EVT_REQUESTED, accept_storage), (evt.EVT_C_STORE, keep)]
    server = entity.start_server((LOOPBACK, 0), block=False, evt_handlers=handlers)  # type: ignore[arg-type]
    try:
        yield Destination(name="pacs", ae_title=TITLE, host=LOOPBACK, port=server.server_address[1])  # type: ignore[union-attr]
    finally:
        entity.shutdown()


def route(files: Sequence[Path], node: Peer) -> None:
    with associated(TITLE, node, [CTImageStorage]) as association:
        for path in files:
            store(association, path)
