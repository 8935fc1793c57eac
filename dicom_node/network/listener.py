"""The C-ECHO and C-STORE provider."""

import logging
import socket
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ipaddress import IPv4Address, IPv6Address, ip_address

from pynetdicom import evt
from pynetdicom.association import Association

from analysis.errors import Declined, SetupError
from dicom_node.config import Listener, Sender
from dicom_node.logs import where
from dicom_node.network.entity import NO_DELAY, accept_storage, new_entity

log = logging.getLogger(__name__)

# Takes a DICOM file, the association that brought it and what its route declares; returns once it is safe.
Receive = Callable[[bytes, Association, Sequence[str]], None]

MOST_ASSOCIATIONS = 100
REQUEST_SECONDS = 10
SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000
# A-ASSOCIATE-RJ, PS3.8 table 9-21: permanent, by the service user, and the reason.
UNKNOWN_CALLING_AE, UNKNOWN_CALLED_AE, NO_REASON = (1, 1, 3), (1, 1, 7), (1, 1, 1)


@contextmanager
def listening(settings: Listener, senders: Sequence[Sender], receive: Receive) -> Iterator[None]:
    entity = new_entity(settings.ae_title)
    entity.maximum_associations = MOST_ASSOCIATIONS
    entity.acse_timeout = REQUEST_SECONDS
    entity.network_timeout = settings.idle_seconds
    handlers = [
        NO_DELAY,
        (evt.EVT_REQUESTED, _admit, [settings, senders]),
        (evt.EVT_C_STORE, store_with, [receive, settings.indications]),
    ]
    try:
        server = entity.start_server((settings.host, settings.port), block=False, evt_handlers=handlers)  # type: ignore[arg-type]
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Free or change the port"
        ) from error
    try:
        yield
    finally:
        server.shutdown()  # type: ignore[union-attr]
        for association in entity.active_associations:
            if association.is_established:
                association.abort()
            elif association.dul.socket:  # a bare connection, which pynetdicom cannot abort
                association.dul.socket.close()


def _admit(event: evt.Event, settings: Listener, senders: Sequence[Sender]) -> None:
    # pynetdicom accepts the association if this handler raises, so every way out but one rejects.
    rejection: tuple[int, int, int] | None = NO_REASON
    try:
        request, address = event.assoc.requestor.primitive, event.assoc.requestor.address
        calling, called = request.calling_ae_title.strip(), request.called_ae_title.strip()  # type: ignore[union-attr]
        if not _is_sender(senders, calling, address):
            rejection = UNKNOWN_CALLING_AE
            log.warning("Refused %r at %s: no [[senders]] entry has this AE title and host", calling, address)
        elif called != settings.ae_title:
            rejection = UNKNOWN_CALLED_AE
            log.warning("Refused %r: it called %r, but this node is %r", calling, called, settings.ae_title)
        else:
            accept_storage(event)
            rejection = None
    finally:
        if rejection:
            event.assoc.acse.send_reject(*rejection)
            event.assoc.kill()


def _is_sender(senders: Sequence[Sender], title: str, address: str) -> bool:
    for sender in senders:
        if sender.ae_title == title:
            try:
                known = {_plain(str(info[4][0])) for info in socket.getaddrinfo(sender.host, None)}
            except socket.gaierror:
                log.warning("Cannot look up the sender's host %s", sender.host)
            else:
                if _plain(address) in known:
                    return True
    return False


def _plain(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    return getattr(parsed, "ipv4_mapped", None) or parsed


def store_with(event: evt.Event, receive: Receive, indications: Sequence[str] = ()) -> int:
    """Handle a C-STORE, and give the status to answer it with."""
    sender = event.assoc.remote["ae_title"]
    try:
        receive(event.encoded_dataset(), event.assoc, indications)
    except Declined as reason:
        log.warning("Refused an object from %s: %s", sender, reason)
        return CANNOT_UNDERSTAND
    except (OSError, sqlite3.OperationalError) as error:
        log.error("Cannot store an object from %s: %s", sender, getattr(error, "strerror", error))
        return OUT_OF_RESOURCES
    except Exception as error:
        log.error("Bug while storing an object from %s: %s", sender, where(error))
        raise
    return SUCCESS
