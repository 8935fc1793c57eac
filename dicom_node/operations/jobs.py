"""Retrying, resending and retracting one job."""

from analysis.errors import Declined, SetupError, TryLater
from dicom_node.clock import local_time
from dicom_node.results.result import Result
from dicom_node.results.written import Kind
from dicom_node.store.audit import Action
from dicom_node.store.overview import show_job
from dicom_node.store.store import Store
from dicom_node.store.studies import RETRACTED, State

UNDER_WAY = (State.RECEIVING, State.QUEUED, State.ANALYSING)
LONGEST_REASON = 200


def retry(store: Store, job: int, actor: str) -> None:
    """Analyse again, with today's model and rules. Only a result that differs is sent."""
    with store.database.transaction():
        _check_at_rest(store, job)
        if not show_job(store.database, job)["spooled"]:
            raise Declined(f"the images of job {job} have been deleted; send or submit the study again")
        store.studies.enqueue(job, by_hand=True)
        store.audit.record(actor, Action.RETRIED, job)


def resend(store: Store, job: int, destination: str | None, actor: str, *, only_waiting: bool = False) -> int:
    """Queue the latest version's stored objects at once. Returns how many deliveries that makes."""
    _check_sending(store)
    destinations = [peer for peer in store.config.destinations if destination in (None, peer.name)]
    if not destinations:
        raise SetupError(f"The config has no destination {destination}")
    with store.database.transaction():
        version = _latest(store, job).version
        folder = store.folder.result(job, version)
        kept = [item for item in store.results.objects(job, version) if (folder / item.file_name).exists()]
        count = (
            store.deliveries.hurry(job, destinations)
            if only_waiting
            else store.deliveries.plan(kept, destinations)
        )
        if not count:
            raise Declined("nothing of this job is due to a destination that the config has")
        store.audit.record(actor, Action.RESENT, job, ", ".join(peer.name for peer in destinations))
    return count


def retract(store: Store, job: int, reason: str, actor: str) -> Result:
    """Issue a version that says that the result no longer holds, with a note that rejects all before it."""
    from dicom_node.results.files import write_result
    from dicom_node.results.source import Source

    if not (0 < len(reason.strip()) <= LONGEST_REASON and reason.isprintable()):
        raise SetupError(f"--reason takes one line of up to {LONGEST_REASON} characters")
    _check_sending(store)
    old = _latest(store, job)
    if old.retracted:
        raise Declined(f"job {job} is already retracted")
    source = Source.stored(store.folder.result(job, old.version), old)
    conclusions = ("exams", "obstacles", "risks", "features", "chart", "change", "unapplied")
    blank = {name: Result.model_fields[name].get_default(call_default_factory=True) for name in conclusions}
    notice = old.model_copy(update=blank | {"failure": reason.strip(), "retracted": True})
    notice = notice.succeeding(old, local_time(store.clock())).sealed()
    rejected = [item for item in store.results.objects(job) if item.kind is not Kind.REJECTION]
    with store.folder.result_draft(job) as draft:
        written = write_result(notice, source, draft, store.config, rejected)
        with store.database.transaction():
            _check_at_rest(store, job)
            if _latest(store, job).version != old.version:
                raise TryLater(f"job {job} got a new result meanwhile; look at it first")
            store.publish(job, notice, written, draft)
            store.database.run("UPDATE studies SET reason = ? WHERE id = ?", RETRACTED, job)
            store.audit.record(actor, Action.RETRACTED, job, f"version {old.version}")
    return notice


def _check_sending(store: Store) -> None:
    if store.config.shadow:
        raise SetupError("The node is in shadow mode, in which nothing is sent")


def _check_at_rest(store: Store, job: int) -> None:
    if (state := show_job(store.database, job)["state"]) in UNDER_WAY:
        raise TryLater(f"job {job} is {state}; wait until it is done")


def _latest(store: Store, job: int) -> Result:
    state = show_job(store.database, job)["state"]
    if (result := store.results.latest(job)) is None:
        raise Declined(f"job {job} has no result: it is {state}")
    return result
