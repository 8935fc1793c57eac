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
from dicom_node.config import Peer
from dicom_node.network.entity import NO_DELAY, UNCOMPRESSED, new_entity


@contextmanager
def associated(
    own_title: str, peer: Peer, sop_classes: Iterable[str], **options: Any
) -> Iterator[Association]:
    """`options` may add `contexts`, `ext_neg` and `evt_handlers` for pynetdicom."""
    contexts = [build_context(name, list(UNCOMPRESSED)) for name in sop_classes] + options.pop("contexts", [])
    options["evt_handlers"] = [NO_DELAY, *options.get("evt_handlers", [])]
    name = f"{peer.ae_title} at {peer.host}:{peer.port}"
    try:
        association = new_entity(own_title).associate(
            peer.host, peer.port, contexts, peer.ae_title, **options
        )
    except OSError as error:
        raise TryLater(f"{name} cannot be reached: {error.strerror}") from error
    if association.is_rejected:
        reason = association.acceptor.primitive.reason_str  # type: ignore[union-attr]
        raise TryLater(f"{name} rejected {own_title}: {reason}")
    if not association.is_established:
        refused = ", ".join(
            context.abstract_syntax.name
            for context in association.rejected_contexts
            if context.abstract_syntax
        )
        raise TryLater(f"{name} does not accept {refused}" if refused else f"{name} does not answer")
    try:
        yield association
    finally:
        association.release()


def store(association: Association, path: Path) -> None:
    """Returns only if the peer says that it has the object."""
    dataset = dcmread(path)
    if not association.is_established:
        raise TryLater("the connection was lost")
    if dataset.SOPClassUID not in {context.abstract_syntax for context in association.accepted_contexts}:
        raise TryLater(f"the peer does not accept {UID(dataset.SOPClassUID).name}")
    status = association.send_c_store(dataset).get("Status")
    if status is None:
        raise TryLater("the peer did not answer the C-STORE")
    if code_to_category(status) not in (STATUS_SUCCESS, STATUS_WARNING):
        meaning = STORAGE_SERVICE_CLASS_STATUS.get(status, ("", "Failure"))[1]
        raise TryLater(f"the peer answered {status:04X} ({meaning})")
