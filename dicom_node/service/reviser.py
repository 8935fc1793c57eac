"""Superseding a report when what is known beside the images has changed. No image is read for it."""

import logging
from dataclasses import dataclass

from analysis.errors import HepanodeError
from dicom_node.assessment import assess, confirmed_models
from dicom_node.clock import local_time
from dicom_node.logs import where
from dicom_node.results.files import write_result
from dicom_node.results.identity import SOFTWARE
from dicom_node.results.result import Result
from dicom_node.results.source import Source
from dicom_node.store.audit import NODE, Action
from dicom_node.store.dossiers import dossier_for, spooled_header
from dicom_node.store.shelf import active_models, standing_models
from dicom_node.store.store import Store
from dicom_node.store.studies import Review

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reviser:
    """It runs in the node's own process, so that a revision never waits behind a segmentation."""

    store: Store

    def revise_due(self) -> None:
        for review in self.store.studies.due_for_review():
            try:
                self._revise(review)
            except Exception as error:  # noqa: BLE001 - whatever stops one study must not stop the others
                cause = error if isinstance(error, HepanodeError) else where(error)
                log.error(
                    "Cannot revise the report, and will try again: %s", cause, extra={"job": review.study}
                )
                self.store.studies.ask_review(review.study, self.store.config.jobs.longest_retry_seconds)

    def _revise(self, review: Review) -> None:
        store, old = self.store, self.store.results.latest(review.study)
        if self._queue_for_further_models(review, old):
            return
        if old is None or old.failure:
            store.studies.close_review(review)
            return
        source = Source.stored(store.folder.result(review.study, old.version), old)
        new = assess(
            old.model_copy(update={"unapplied": review.notice}),
            source.header,
            standing_models(store.config, old.features),
            review.indications,
            dossier_for(store, review.study),
            store.config.clinical,
        )
        for refusal in new.chart.refusals:
            log.warning(
                "Clinical data under the patient's ID is not used: %s", refusal, extra={"job": review.study}
            )
        if new.substance == old.substance:
            store.studies.close_review(review)
            return
        new = new.succeeding(old, local_time(store.clock())).model_copy(update={"software": SOFTWARE})
        self._publish(review, new.sealed(repr(store.config.report)), source)

    def _queue_for_further_models(self, review: Review, old: Result | None) -> bool:
        """A model with an examination of its own runs only once it is meant for the patient, which may be now."""
        store = self.store
        untried = [
            model
            for model in active_models(store.config)
            if model.about.has_own_exam and model.recipe not in review.considered
        ]
        if not untried or (old and old.retracted) or (header := spooled_header(store, review.study)) is None:
            return False
        dossier = dossier_for(store, review.study)
        if not (
            meant := confirmed_models(untried, header, review.indications, dossier, store.config.clinical)
        ):
            return False
        with store.database.transaction():
            if store.studies.close_review(review):
                # At once, so that an analysis that fails or is declined is not asked for again and again.
                store.studies.note_considered(review.study, [*review.considered, *(m.recipe for m in meant)])
                store.studies.enqueue(review.study)
        return True

    def _publish(self, review: Review, result: Result, source: Source) -> None:
        store = self.store
        with store.folder.result_draft(review.study) as draft:
            written = write_result(result, source, draft, store.config, to_keep=True)
            with store.database.transaction():
                # If more data, images or a retraction came meanwhile, the review stays open and starts anew.
                latest = store.results.latest(review.study)
                if latest and latest.version == result.version - 1 and store.studies.close_review(review):
                    store.publish(review.study, result, written, draft)
                    store.audit.record(NODE, Action.REVISED, review.study, f"version {result.version}")
                    log.info("Revised as v%d", result.version, extra={"job": review.study})
