"""pynetdicom's application entity, set up the same way for every role."""

import re
import socket
from collections.abc import Sequence

from pydicom import uid
from pynetdicom import AE, _config, evt
from pynetdicom.association import Association
from pynetdicom.presentation import build_context
from pynetdicom.service_class import ServiceClass, StorageServiceClass
from pynetdicom.sop_class import register_uid, uid_to_service_class

from analysis.series.files import IMAGE_CLASSES

# Its handlers format every PDU, patient data included, even when nothing is logged.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

VERIFICATION = uid.UID("1.2.840.10008.1.1")
UNCOMPRESSED = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
LOSSLESS = (
    *UNCOMPRESSED,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.RLELossless,
)
CONNECT_SECONDS = 10
REPLY_SECONDS = 120
LARGEST_PDU_BYTES = 2**20


def new_entity(title: str) -> AE:
    entity = AE(title)
    entity.add_supported_context(VERIFICATION)
    entity.connection_timeout = CONNECT_SECONDS
    entity.dimse_timeout = entity.network_timeout = REPLY_SECONDS
    entity.maximum_pdu_size = LARGEST_PDU_BYTES
    return entity


def _tune(event: evt.Event) -> None:
    connection: socket.socket = event.assoc.dul.socket.socket  # type: ignore[union-attr, assignment]
    # Without this, each small message waits some 40 ms for an acknowledgement.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # pynetdicom's own timers do not run while it is blocked on a peer that stalls in mid-message.
    connection.settimeout(event.assoc.network_timeout)
    if event.assoc.is_requestor:
        _keep_answers_for_the_caller(event.assoc)


def _keep_answers_for_the_caller(association: Association) -> None:
    """On a busy host pynetdicom's own loop can miss its cue to pause, take the peer's answer and drop it.

    That loop is the only reader that does not block, and on our own associations nothing is meant for it.
    """
    read = association.dimse.get_msg
    association.dimse.get_msg = lambda block=False: read(True) if block else (None, None)  # type: ignore[method-assign]


TUNING = (evt.EVT_CONN_OPEN, _tune)


def accept_storage(event: evt.Event) -> None:
    """On an association request: accept every storage class, in the sender's first choice of syntax.

    A PACS routes whole studies, and refusing a screen save or a private class would fail its job. Only CT
    and MR must be lossless. pynetdicom would pick the syntax by our order, which makes senders transcode.
    """
    accepted: dict[uid.UID, Sequence[str]] = {VERIFICATION: UNCOMPRESSED}
    for context in event.assoc.requestor.primitive.presentation_context_definition_list:  # type: ignore[union-attr]
        name = context.abstract_syntax
        if name is None:
            continue
        if uid_to_service_class(name) is ServiceClass and (name.is_private or "Storage" in name.name):
            register_uid(name, "Storage_" + re.sub(r"\W", "_", name), StorageServiceClass)
        if uid_to_service_class(name) is StorageServiceClass:
            accepted[name] = LOSSLESS if name in IMAGE_CLASSES else uid.AllTransferSyntaxes
        if shared := [syntax for syntax in context.transfer_syntax if syntax in accepted.get(name, ())]:
            context.transfer_syntax = shared[:1]
    event.assoc.acceptor.supported_contexts = [build_context(name, list(s)) for name, s in accepted.items()]
