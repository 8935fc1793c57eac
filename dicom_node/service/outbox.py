"""Sending stored result objects to one destination until it has them."""

import logging
from dataclasses import dataclass

from analysis.errors import TryLater
from dicom_node.config import Config, Destination
from dicom_node.network.sender import associated, store
from dicom_node.store.folders import DataFolder
from dicom_node.store.results import Delivery, Results

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outbox:
    config: Config
    destination: Destination
    folder: DataFolder
    results: Results

    def send_due(self) -> None:
        """Each object succeeds or waits on its own, so one that is refused holds back no other."""
        while batch := self.results.due(self.destination.name):
            classes = {delivery.sop_class for delivery in batch}
            try:
                with associated(self.config.listener.ae_title, self.destination, classes) as association:
                    for delivery in batch:
                        path = self.folder.result(delivery.study, delivery.version) / delivery.kind.file_name
                        try:
                            store(association, path)
                        except (TryLater, OSError) as problem:
                            self._postpone([delivery], str(problem))
                        else:
                            self.results.delivered(delivery)
                            log.info(
                                "Job %d: %s sent to %s",
                                delivery.study,
                                delivery.kind.word,
                                self.destination.name,
                            )
            except TryLater as problem:
                self._postpone(batch, str(problem))
                return

    def _postpone(self, deliveries: list[Delivery], problem: str) -> None:
        with self.results.database.transaction():
            for delivery in deliveries:
                self.results.postpone(delivery, problem, self.config.jobs.retry_delay(delivery.failures + 1))
        log.warning(
            "%d object(s) for %s will be tried again: %s", len(deliveries), self.destination.name, problem
        )
