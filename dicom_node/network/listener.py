"""The C-ECHO and C-STORE provider, which also takes storage commitment reports."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from pynetdicom import AE, evt
from pynetdicom.association import Association

from analysis.errors import Declined, SetupError, TryLater
from dicom_node.config import Config, Peer, Sender
from dicom_node.intake.source import Receive, Source
from dicom_node.logs import where
from dicom_node.network.bounded import cut
from dicom_node.network.commitment import Reported, reporter_context, take_report
from dicom_node.network.entity import TUNING, accept_storage, is_storage, new_entity
from dicom_node.network.express import Express
from dicom_node.network.gate import REQUEST_SECONDS, Gate, Meter
from dicom_node.network.hosts import is_address_of
from dicom_node.network.statuses import Rejection, Status
from dicom_node.network.tls import tls_context

log = logging.getLogger(__name__)


@contextmanager
def listening(
    config: Config, receive: Receive, reported: Reported | None = None
) -> Iterator[Callable[[float], None]]:
    """Gives a function that stops taking associations, and waits so many seconds for the open ones."""
    settings = config.listener
    entity = new_entity(settings.ae_title)
    entity.maximum_associations = 2**31  # it would count port checks; `_admit` counts real ones
    entity.acse_timeout, entity.network_timeout = REQUEST_SECONDS, settings.idle_seconds
    routes = {route.ae_title: route.indications for route in (settings, *settings.routes)}

    def store_for(association: Association) -> Callable[[bytes], int]:
        return partial(store_with, receive, source_of(association, routes[association.acceptor.ae_title]))

    def store_the_usual_way(event: evt.Event) -> int:
        # pynetdicom takes a C-STORE on any context, and so from a peer that may only echo and report.
        if not is_storage(event.context.abstract_syntax):
            return Status.CLASS_NOT_SUPPORTED
        return store_for(event.assoc)(event.encoded_dataset())

    handlers: list[Any] = [
        (evt.EVT_CONN_OPEN, lambda event: Meter(event.assoc.dul.socket, config.limits.instance_mb * 2**20)),
        TUNING,
        (evt.EVT_REQUESTED, _admit, [config, routes]),
        (evt.EVT_ACCEPTED, lambda event: Express(event.assoc, store_for(event.assoc))),
        (evt.EVT_C_STORE, store_the_usual_way),
        (evt.EVT_N_EVENT_REPORT, take_report, [reported]),
    ]
    tls = tls_context(config.tls, server=True) if config.tls and settings.tls else None
    try:
        server = entity.make_server((settings.host, settings.port), None, None, tls, handlers, Gate)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Free or change the port"
        ) from error
    thread = threading.Thread(target=server.serve_forever, args=(0.2,), name="listener")
    thread.start()

    def drain(seconds: float) -> None:
        deadline = time.monotonic() + seconds
        if thread.is_alive():
            server.shutdown()
            thread.join()
        for association in _established(entity):
            association.join(max(deadline - time.monotonic(), 0))

    try:
        yield drain
    finally:
        drain(0)
        # An abort would have to wait for the end of the message that is coming in.
        for association in (left := entity.active_associations):
            cut(association)
        for association in left:
            association.kill()


def _established(entity: AE) -> list[Association]:
    return [association for association in entity.active_associations if association.is_established]


def _admit(event: evt.Event, config: Config, routes: dict[str, tuple[str, ...]]) -> None:
    # pynetdicom accepts the association if this handler raises, so every way out but one rejects.
    rejection: Rejection | None = Rejection.NO_REASON
    association = event.assoc
    try:
        request, address = association.requestor.primitive, association.requestor.address
        calling, called = request.calling_ae_title.strip(), request.called_ae_title.strip()  # type: ignore[union-attr]
        sends = _is_one_of(config.senders, calling, address)
        reports = _is_one_of(
            [d.peer for d in config.destinations if d.peer and d.commitment], calling, address
        )
        if not (sends or reports):
            rejection, why = Rejection.UNKNOWN_CALLING_AE, "no [[senders]] entry has this AE title and host"
        elif called not in routes:
            rejection, why = Rejection.UNKNOWN_CALLED_AE, f"it called {called!r}, not {' or '.join(routes)}"
        elif len(_established(association.ae)) >= config.limits.associations:
            rejection, why = Rejection.BUSY, "too many associations are open (limits.associations)"
        else:
            association.acceptor.ae_title = called
            if sends:
                accept_storage(event)
            if reports:
                association.acceptor.supported_contexts = [
                    *association.acceptor.supported_contexts,
                    reporter_context(),
                ]
            rejection = None
            return
        log.warning("Refused %r at %s: %s", calling, address, why)
    finally:
        if rejection:
            association.acse.send_reject(*rejection.value)
            association.kill()


def _is_one_of(peers: Sequence[Sender | Peer], title: str, address: str) -> bool:
    return any(peer.ae_title == title and is_address_of(peer.host, address) for peer in peers)


def source_of(association: Association, indications: tuple[str, ...] = ()) -> Source:
    remote = association.remote
    return Source(f"{remote['ae_title']} at {remote['address']}", association.is_alive, indications)


def store_with(receive: Receive, source: Source, content: bytes) -> int:
    """Hand on the file that a C-STORE brought, and give the status to answer it with."""
    try:
        receive(content, source)
    except Declined as reason:
        log.warning("Refused an object from %s: %s", source.name, reason)
        return Status.CANNOT_UNDERSTAND
    except (TryLater, OSError, sqlite3.OperationalError) as error:
        log.error("Cannot store an object from %s: %s", source.name, getattr(error, "strerror", error))
        return Status.OUT_OF_RESOURCES
    except Exception as error:  # noqa: BLE001 - the sender is told, and the association goes on
        log.error("Bug while storing an object from %s: %s", source.name, where(error))
        return Status.CANNOT_UNDERSTAND
    return Status.SUCCESS
