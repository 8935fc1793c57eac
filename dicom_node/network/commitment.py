"""Storage Commitment Push Model, as its user."""

from collections.abc import Callable, Iterable

from pydicom import Dataset
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext, build_context

from dicom_node.network.entity import UNCOMPRESSED

COMMITMENT, WELL_KNOWN_INSTANCE = "1.2.840.10008.1.20.1", "1.2.840.10008.1.20.1.1"
REQUEST_ACTION = 1
# Told the transaction, an instance's UID, and the reason if the peer could not commit to it.
Reported = Callable[[str, str, int | None], None]


def reporter_context() -> PresentationContext:
    """A PACS that calls back with its report takes the provider's role, though it opens the association."""
    context = build_context(COMMITMENT, list(UNCOMPRESSED))
    context.scu_role, context.scp_role = False, True
    return context


def request_commitment(
    association: Association, transaction_uid: str, objects: Iterable[tuple[str, str]]
) -> bool:
    """`objects` are SOP class and instance UIDs. Returns whether the peer took the request."""
    request = Dataset()
    request.TransactionUID, request.ReferencedSOPSequence = transaction_uid, []
    for sop_class, uid in objects:
        item = Dataset()
        item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = sop_class, uid
        request.ReferencedSOPSequence.append(item)
    if not association.is_established:
        return False
    status, _ = association.send_n_action(request, REQUEST_ACTION, COMMITMENT, WELL_KNOWN_INSTANCE)
    return bool(status.get("Status") == 0)


def take_report(event: evt.Event, reported: Reported | None) -> tuple[int, None]:
    report = event.event_information
    if reported:
        for item in report.get("ReferencedSOPSequence", []):
            reported(report.TransactionUID, item.ReferencedSOPInstanceUID, None)
        for item in report.get("FailedSOPSequence", []):
            reported(report.TransactionUID, item.ReferencedSOPInstanceUID, item.get("FailureReason") or 0)
    return 0, None
