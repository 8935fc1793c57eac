"""Taking the pauses out of pynetdicom's receiving loop, which cost more than syncing an image does."""

import select
from contextlib import suppress
from typing import Any

from pynetdicom import evt
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.service_class import StorageServiceClass
from pynetdicom.sop_class import uid_to_service_class

POLL_SECONDS = 0.001


def _wake_on_data(event: evt.Event) -> None:
    """The thread that reads would sleep between polls. Let it wait on the socket instead."""
    dul = event.assoc.dul
    read = dul._is_transport_event

    def read_or_wait() -> bool:
        if read():
            return True
        if dul.event_queue.empty():
            connection = dul.socket and dul.socket.socket
            with suppress(OSError, ValueError):  # it has been closed, which the next read reports
                select.select([connection] if connection else [], [], [], POLL_SECONDS)
        return False

    dul._is_transport_event, dul._run_loop_delay = read_or_wait, 0  # type: ignore[method-assign]


def _store_at_once(event: evt.Event) -> None:
    """Serve a sound C-STORE in the thread that read it, and not when another one next looks.

    Anything else goes the usual way, since it may end in an abort, which waits for this thread.
    """
    association = event.assoc
    queue = association.dimse.msg_queue
    put, contexts = queue.put, {context.context_id for context in association.accepted_contexts}

    def serve_or_put(item: tuple[Any, Any]) -> None:
        context, message = item
        if (
            isinstance(message, C_STORE)
            and context in contexts
            and uid_to_service_class(message.AffectedSOPClassUID or "") is StorageServiceClass
        ):
            association._serve_request(message, context)
        else:
            put(item)

    queue.put = serve_or_put  # type: ignore[assignment, method-assign]


HASTE = [(evt.EVT_ESTABLISHED, _wake_on_data), (evt.EVT_ESTABLISHED, _store_at_once)]
