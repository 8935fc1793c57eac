"""Sending stored result objects to one destination until it has them."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydicom.errors import InvalidDicomError
from pydicom.uid import generate_uid
from pynetdicom import evt
from pynetdicom.association import Association

from analysis.errors import HepanodeError, TryLater
from dicom_node.config import Destination, Peer
from dicom_node.network import sender
from dicom_node.network.commitment import COMMITMENT, request_commitment, take_report
from dicom_node.network.web import stow, web_client
from dicom_node.results.written import Kind, object_words
from dicom_node.store.audit import NODE, Action
from dicom_node.store.deliveries import Delivery, Stage
from dicom_node.store.store import Store

log = logging.getLogger(__name__)

MOST_ASKS = 3


@dataclass(frozen=True)
class Outbox:
    store: Store
    destination: Destination

    def send_due(self) -> None:
        """Each object succeeds or waits on its own, so one that is refused holds back no other."""
        pending = self.store.deliveries.due(self.destination.name)
        if not pending:
            return
        try:
            if peer := self.destination.peer:
                self._by_dicom(peer, pending)
            else:
                with web_client(self.destination, self.store.config.tls) as client:
                    while pending:
                        if self._send(pending[0], partial(stow, client)):
                            self.store.deliveries.close(pending[0], Stage.DELIVERED)
                        del pending[0]
        except HepanodeError as problem:
            self._postpone(pending, str(problem))

    def _by_dicom(self, peer: Peer, batch: list[Delivery]) -> None:
        config = self.store.config
        classes = [delivery.kind.sop_class for delivery in batch] + [COMMITMENT] * self.destination.commitment
        handlers = [(evt.EVT_N_EVENT_REPORT, take_report, [partial(note_report, self.store)])]
        with sender.associated(
            config.listener.ae_title, peer, classes, config.tls, evt_handlers=handlers
        ) as link:
            offered, to_commit = sender.accepts(link, COMMITMENT), []
            for delivery in batch:
                if not link.is_established:  # the rest go next time, ahead of the one that broke it
                    break
                if delivery.state == Stage.WAITING and not self._send(delivery, partial(sender.store, link)):
                    continue
                if offered and delivery.asks < MOST_ASKS:
                    to_commit.append(delivery)
                else:
                    unreported = "stored, but no commitment report came" if delivery.asks else None
                    self.store.deliveries.close(delivery, Stage.DELIVERED, unreported)
            if to_commit:
                self._ask(link, to_commit)

    def _send(self, delivery: Delivery, put: Callable[[Path], None]) -> bool:
        try:
            put(self.store.folder.result(delivery.study, delivery.version) / delivery.file_name)
        except (TryLater, FileNotFoundError, InvalidDicomError, EOFError, ValueError) as problem:
            if isinstance(problem, sender.Refused) and delivery.kind is Kind.REJECTION:
                self.store.deliveries.close(
                    delivery, Stage.DROPPED, "the destination takes no rejection note"
                )
            else:
                damaged = f"the stored file is missing or damaged ({type(problem).__name__})"
                self._postpone([delivery], str(problem) if isinstance(problem, TryLater) else damaged)
            return False
        detail = f"{object_words(delivery.file_name)} v{delivery.version} to {self.destination.name}"
        self.store.audit.record(NODE, Action.SENT, delivery.study, detail)
        log.info("Sent %s", detail, extra={"job": delivery.study})
        return True

    def _ask(self, link: Association, stored: list[Delivery]) -> None:
        transaction = generate_uid(None)
        # Recorded first, since the report can come before the request's own answer.
        with self.store.database.transaction():
            for delivery in stored:
                self.store.deliveries.ask(delivery, transaction, self.store.config.jobs.commitment_seconds)
        if not request_commitment(
            link, transaction, [(delivery.kind.sop_class, delivery.uid) for delivery in stored]
        ):
            log.warning("%s did not take the request for storage commitment", self.destination.name)

    def _postpone(self, deliveries: list[Delivery], problem: str) -> None:
        with self.store.database.transaction():
            for delivery in deliveries:
                self.store.deliveries.postpone(
                    delivery, problem, self.store.config.jobs.retry_delay(delivery.failures + 1)
                )
        log.warning(
            "%d object(s) for %s will be tried again: %s", len(deliveries), self.destination.name, problem
        )


def note_report(store: Store, transaction_uid: str, object_uid: str, failure: int | None) -> None:
    """A destination has said whether it will keep an object. If not, the object is sent again."""
    with store.database.transaction():
        for delivery in store.deliveries.awaiting(transaction_uid, object_uid):
            if failure is None:
                store.deliveries.close(delivery, Stage.COMMITTED)
                store.audit.record(
                    delivery.destination, Action.COMMITTED, delivery.study, object_words(delivery.file_name)
                )
            else:
                problem, delay = (
                    f"not committed (reason {failure:04X})",
                    store.config.jobs.retry_delay(delivery.failures + 1),
                )
                store.deliveries.postpone(delivery, problem, delay, send_again=True)
