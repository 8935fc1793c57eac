"""The C-STORE user."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydicom import dcmread
from pydicom.uid import UID
from pynetdicom.association import Association
from pynetdicom.presentation import build_context
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, STORAGE_SERVICE_CLASS_STATUS, code_to_category

from analysis.errors import TryLater
from dicom_node.config import Peer, Tls
from dicom_node.network.entity import LARGEST_PDU_BYTES, TUNING, UNCOMPRESSED, VERIFICATION, new_entity
from dicom_node.network.tls import tls_context


class Refused(TryLater):
    """The peer is there, and does not take this object."""


@contextmanager
def associated(
    own_title: str, peer: Peer, sop_classes: Iterable[str], tls: Tls | None = None, **options: Any
) -> Iterator[Association]:
    """`options` may add `contexts`, `ext_neg` and `evt_handlers` for pynetdicom."""
    # With Verification among them the association stands even if every other class is refused.
    names = dict.fromkeys([VERIFICATION, *sop_classes])
    contexts = [build_context(name, list(UNCOMPRESSED)) for name in names] + options.pop("contexts", [])
    options["evt_handlers"] = [TUNING, *options.get("evt_handlers", [])]
    if peer.tls and tls:
        options["tls_args"] = tls_context(tls, server=False), peer.host
    name = f"{peer.ae_title} at {peer.host}:{peer.port}"
    try:
        association = new_entity(own_title).associate(
            peer.host, peer.port, contexts, peer.ae_title, LARGEST_PDU_BYTES, **options
        )
    except OSError as error:
        raise TryLater(f"{name} cannot be reached: {error.strerror}") from error
    if association.is_rejected:
        reason = association.acceptor.primitive.reason_str  # type: ignore[union-attr]
        raise TryLater(f"{name} rejected {own_title}: {reason}")
    if not association.is_established:
        if association.rejected_contexts:
            raise Refused(f"{name} accepts none of the classes that {own_title} proposed")
        raise TryLater(
            f"{name} does not answer" + ", or one side distrusts the other's certificate" * peer.tls
        )
    try:
        yield association
    finally:
        association.release()


def accepts(association: Association, sop_class: str) -> bool:
    return any(context.abstract_syntax == sop_class for context in association.accepted_contexts)


def store(association: Association, path: Path) -> None:
    """Returns only if the peer says that it has the object."""
    dataset = dcmread(path)
    if not association.is_established:
        raise TryLater("the connection was lost")
    if not accepts(association, dataset.SOPClassUID):
        raise Refused(f"the peer does not accept {UID(dataset.SOPClassUID).name}")
    status = association.send_c_store(dataset).get("Status")
    if status is None:
        raise TryLater("the peer did not answer the C-STORE")
    if code_to_category(status) not in (STATUS_SUCCESS, STATUS_WARNING):
        meaning = STORAGE_SERVICE_CLASS_STATUS.get(status, ("", "Failure"))[1]
        raise TryLater(f"the peer answered {status:04X} ({meaning})")
