"""pynetdicom's application entity, set up the same way for every role."""

import re
import socket
from collections.abc import Sequence

from pydicom import uid
from pynetdicom import AE, _config, evt
from pynetdicom.presentation import build_context
from pynetdicom.service_class import ServiceClass, StorageServiceClass
from pynetdicom.sop_class import register_uid, uid_to_service_class

from analysis.series.files import IMAGE_CLASSES
from dicom_node.network.bounded import Bounded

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
# Under it lie the storage classes that are newer than pydicom, too.
STORAGE_ROOT = "1.2.840.10008.5.1.4.1.1."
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
    Bounded.take_over(event.assoc)


TUNING = (evt.EVT_CONN_OPEN, _tune)


def is_storage(sop_class: str | None) -> bool:
    return uid_to_service_class(sop_class or "") is StorageServiceClass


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
        may_be_storage = name.is_private or "Storage" in name.name or name.startswith(STORAGE_ROOT)
        if may_be_storage and uid_to_service_class(name) is ServiceClass:
            register_uid(name, "Storage_" + re.sub(r"\W", "_", name), StorageServiceClass)
        if is_storage(name):
            accepted[name] = LOSSLESS if name in IMAGE_CLASSES else uid.AllTransferSyntaxes
        if shared := [syntax for syntax in context.transfer_syntax if syntax in accepted.get(name, ())]:
            context.transfer_syntax = shared[:1]
    event.assoc.acceptor.supported_contexts = [build_context(name, list(s)) for name, s in accepted.items()]
