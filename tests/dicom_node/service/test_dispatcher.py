"""The job table, outbox table and dispatcher on SQLite, with a worker whose answers the test sets."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from analysis.errors import SetupError, TryLater, Unavailable
from dicom_node.config import Config
from dicom_node.executors.worker import Worker
from dicom_node.request import Outcome
from dicom_node.results.written import Kind, Written
from dicom_node.service.dispatcher import Dispatcher
from dicom_node.service.outbox import Outbox, note_report
from dicom_node.service.retention import Retention
from dicom_node.store.database import Database
from dicom_node.store.deliveries import Stage
from dicom_node.store.folders import DataFolder
from dicom_node.store.overview import show_job
from dicom_node.store.schema import MIGRATIONS
from dicom_node.store.store import open_store
from dicom_node.store.studies import StudyKey
from tests.support.node import Pacs, wait_for, write_config
from tests.support.scans import answer, saved, slices_of


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder, slices = tmp_path_factory.mktemp("result"), slices_of()
    return answer(saved(slices[:30] + slices[31:], folder), folder).result


@pytest.fixture
def node(tmp_path):
    config = Config.read(
        write_config(tmp_path, listener={"oldest_study_days": 30}, jobs={"first_retry_seconds": 0.01})
    )
    node = SimpleNamespace(now=1.8e9, reply=Outcome(), config=config)  # 15 January 2027

    def reply(request):
        if isinstance(node.reply, Exception):
            raise node.reply
        for item in node.reply.written:
            request.out.mkdir(parents=True, exist_ok=True)
            (request.out / item.kind.file_name).touch()
        return node.reply

    def queue(uid="1.2", date="", **how):
        study = node.studies.open(StudyKey(uid, "P", "", "A", date), {}, names_patient=True)
        store.folder.images(study).mkdir(parents=True, exist_ok=True)
        node.studies.enqueue(study, **how)

    def run(outcome, **how):
        node.reply = outcome
        queue(**how)
        node.dispatcher.handle(node.studies.claim())

    with open_store(config, lambda: node.now) as store:
        node.store, node.studies, node.deliveries = store, store.studies, store.deliveries
        node.dispatcher = Dispatcher(store, SimpleNamespace(run=reply))
        node.queue, node.run, node.job = queue, run, lambda job=1: show_job(store.database, job)
        yield node


def version(result, number, kinds=(Kind.SR,)):
    written = tuple(Written(kind, kind.file_name, f"2.{number}.{kind.series_number}", "3") for kind in kinds)
    return Outcome((), result.model_copy(update={"version": number}), written)


def deliver(node):
    due = node.deliveries.due("pacs")
    for delivery in due:
        node.deliveries.close(delivery, Stage.DELIVERED)
    return len(due)


def test_a_full_disk_or_a_cluster_that_is_down_never_sets_a_study_aside(node):
    node.run(Unavailable("the disk is full"))
    for _ in range(5):
        node.now += 1
        node.dispatcher.handle(node.studies.claim())
    assert (node.job()["state"], node.job()["failures"]) == ("queued", 0)


def test_todays_studies_go_first_but_none_waits_over_a_day(node):
    node.queue("1", "20270101")
    node.queue("1", "20270101")
    node.now += 86000
    for uid, date in (("2", "20270102"), ("3", "20270116"), ("4", "20270116")):
        node.now += 1
        node.queue(uid, date)
    assert node.studies.claim().study == 3
    node.now += 500
    assert [node.studies.claim().study for _ in range(3)] == [1, 4, 2]


def test_an_old_study_is_only_recorded_unless_an_operator_asks(node, result):
    node.run(version(result, 1), date="20261201")
    assert (node.job()["state"], deliver(node)) == ("declined", 0)
    node.run(version(result, 1), date="20261201", by_hand=True)
    assert (node.job()["state"], deliver(node)) == ("answered", 1)


def test_retention_deletes_on_time_and_never_what_is_undelivered_or_unanswered(node, result, monkeypatch):
    def kept():
        Retention(node.store).sweep()
        return sorted(
            str(path.relative_to(root)) for path in (*root.glob("spool/*"), *root.glob("results/*/*/*"))
        )

    root = node.store.folder.root
    node.run(version(result, 1, (Kind.SEG, Kind.SR)))
    node.run(Outcome(declined="a head"), uid="2")
    node.queue("3")
    everything = ["results/1/v1/seg.dcm", "results/1/v1/sr.dcm", "spool/1", "spool/2", "spool/3"]
    node.now += 7 * 86400 - 1
    assert kept() == everything
    node.now += 1
    assert kept() == [*everything[:3], "spool/3"]
    monkeypatch.setattr(DataFolder, "free_gb", lambda _: 0)
    assert kept() == [*everything[:2], "spool/3"]
    deliver(node)
    assert kept() == ["results/1/v1/sr.dcm", "spool/3"]
    node.run(Outcome(), repeated=True)
    assert Kind.SEG not in [delivery.kind for delivery in node.deliveries.due("pacs")]


def test_an_object_that_the_pacs_will_not_commit_to_is_sent_again(node, result):
    node.run(version(result, 1))
    (delivery,) = node.deliveries.due("pacs")
    node.deliveries.ask(delivery, "7.7", 60)
    note_report(node.store, "another transaction", delivery.uid, None)
    assert node.job()["deliveries"][0]["state"] == "awaiting commitment"
    note_report(node.store, "7.7", delivery.uid, 0x0112)
    node.now += 1
    assert [(one.state, one.asks) for one in node.deliveries.due("pacs")] == [("waiting", 0)]


def test_the_audit_trail_cannot_be_changed(node, result):
    node.run(version(result, 1))
    for statement in ("DELETE FROM audit", "UPDATE audit SET actor = 'nobody'"):
        with pytest.raises(sqlite3.IntegrityError, match="append only"):
            node.store.database.run(statement)


def test_a_migration_keeps_the_rows_and_one_that_fails_changes_nothing(node, monkeypatch):
    node.queue()
    path, step = node.store.folder.database, "ALTER TABLE studies ADD COLUMN extra DEFAULT 5;"
    monkeypatch.setattr("dicom_node.store.database.MIGRATIONS", (*MIGRATIONS, step + " nonsense;"))
    with pytest.raises(SetupError):
        Database(path)
    monkeypatch.setattr("dicom_node.store.database.MIGRATIONS", (*MIGRATIONS, step))
    with closing(Database(path)) as later:
        assert [tuple(row) for row in later.run("SELECT uid, extra FROM studies")] == [("1.2", 5)]
        assert later.run("PRAGMA user_version")[0][0] == len(MIGRATIONS) + 1


def test_a_study_that_keeps_failing_is_set_aside_with_its_reason(node):
    node.run(TryLater("it crashed"))
    for failures in (1, 2):
        assert (node.job()["state"], node.job()["failures"], node.studies.claim()) == (
            "queued",
            failures,
            None,
        )
        node.now += 1
        node.dispatcher.handle(node.studies.claim())
    assert (node.job()["state"], node.job()["reason"]) == ("failed", "it crashed")


def test_an_analysis_that_a_restart_cut_short_is_taken_up_again(node):
    node.queue()
    node.studies.claim()
    thread = threading.Thread(target=node.dispatcher.run)
    thread.start()
    try:
        wait_for(lambda: node.job()["state"] == "declined", 10)
    finally:
        node.dispatcher.stopping.set()
        thread.join()


def test_a_bug_in_recording_an_outcome_costs_an_attempt_and_not_the_dispatcher(node, monkeypatch):
    monkeypatch.setattr(type(node.dispatcher), "_record", lambda *_: 1 / 0)
    node.queue()
    node.dispatcher.handle(node.studies.claim())
    assert (node.job()["state"], node.job()["failures"]) == ("queued", 1)


def test_a_replaced_result_that_has_not_gone_yet_never_goes(node, result):
    node.run(version(result, 1))
    node.run(version(result, 2))
    assert [delivery.version for delivery in node.deliveries.due("pacs")] == [2]


def test_a_pacs_that_answers_each_result_with_the_study_cannot_start_a_loop(node, result):
    node.run(version(result, 1))
    sent = 0
    for _ in range(10):
        sent += deliver(node)
        node.run(Outcome(), repeated=True)
    assert sent == 4


def test_waiting_results_follow_a_renamed_destination_or_say_that_it_is_gone(node, result):
    node.run(version(result, 1))
    renamed = node.config.destinations[0].model_copy(update={"name": "archive"})
    assert node.deliveries.follow_renames([renamed]) == []
    assert len(node.deliveries.due("archive")) == 1
    assert node.deliveries.follow_renames([renamed.model_copy(update={"name": "x", "ae_title": "X"})]) == [
        "archive"
    ]
    assert "no such destination" in node.job()["deliveries"][0]["problem"]


def test_what_waits_for_a_removed_destination_is_given_up_a_week_later_and_frees_the_images(node, result):
    node.run(version(result, 1))
    twin = node.config.destinations[0].model_copy(update={"name": "twin"})
    node.deliveries.plan(node.reply.written, [twin])
    deliver(node)
    node.now += 30 * 86400
    for seconds, state, spooled in ((0, "waiting", 1), (7 * 86400 - 1, "waiting", 1), (1, "dropped", 0)):
        node.now += seconds
        Retention(node.store, node.deliveries.follow_renames(node.config.destinations)).sweep()
        assert (node.job()["deliveries"][1]["state"], node.job()["spooled"]) == (state, spooled)


def test_a_worker_that_takes_too_long_is_stopped(tmp_path):
    worker = Worker(Config.read(write_config(tmp_path, jobs={"timeout_seconds": 0.01})))
    try:
        with pytest.raises(TryLater, match=r"stopped after 0\.01 s"):
            worker.prepare()
    finally:
        worker.close()


def test_a_worker_is_not_started_from_a_folder_that_is_closed_to_the_user(node, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    with pytest.raises(SetupError, match="cd /"):
        Worker(node.config).prepare()


def test_a_database_from_a_later_release_is_refused(tmp_path):
    with closing(Database(tmp_path / "db")) as database:
        database.run("PRAGMA user_version = 999")
    with pytest.raises(SetupError, match="from a later Hepanode"):
        Database(tmp_path / "db")


def test_a_full_disk_is_named_when_it_keeps_the_database_shut(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(Unavailable, match="is full"):
        Database(tmp_path / "cannot be opened" / "db")


@pytest.mark.parametrize("silenced", [True, False])
def test_pydicom_cannot_put_a_value_into_the_log(silenced):
    code = "import pydicom, dicom_node.logs as logs; " + "logs.start_logging(10); " * silenced
    code += "pydicom.Dataset().PatientID = 'SECRET' * 20; pydicom.Dataset().StudyInstanceUID = 'SECRET'"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ("SECRET" in done.stderr) is not silenced


def test_no_tick_reads_a_whole_table(node, result):
    statements = []
    node.store.database._connection.set_trace_callback(statements.append)
    node.run(version(result, 1))
    node.run(Outcome(), repeated=True)
    node.studies.requeue_interrupted(), node.studies.arriving(node.now), deliver(node)
    node.now += 99 * 86400
    Retention(node.store).sweep()
    queries = [text for text in set(statements) if text.split()[0] in ("SELECT", "UPDATE", "DELETE")]
    steps = [
        row["detail"] for text in queries for row in node.store.database.run(f"EXPLAIN QUERY PLAN {text}")
    ]
    assert len(queries) > 10
    assert [step for step in steps if step.startswith("SCAN")] == []


def test_low_disk_spares_only_the_images_of_a_study_that_may_still_be_completed(node, result, monkeypatch):
    monkeypatch.setattr(DataFolder, "free_gb", lambda _: 0)
    node.run(version(result, 1, (Kind.SEG, Kind.SR)))
    deliver(node)
    for seconds, spooled in ((3599, 1), (1, 0)):
        node.now += seconds
        Retention(node.store).sweep()
        assert [path.name for path in node.store.folder.result(1, 1).iterdir()] == ["sr.dcm"]
        assert node.job()["spooled"] == spooled


def test_a_class_taken_off_a_destination_is_given_up_and_a_rejection_note_never_is(node, result):
    node.run(version(result, 1, (Kind.REJECTION,)))
    node.run(version(result, 2, (Kind.SEG, Kind.SR)))
    node.deliveries.drop_unwanted(node.config.destinations[0].model_copy(update={"objects": ("sr",)}))
    assert [delivery.kind for delivery in node.deliveries.due("pacs")] == [Kind.REJECTION, Kind.SR]


def test_a_stray_object_does_not_relabel_an_answered_study(node, result):
    node.run(version(result, 1))
    node.run(Outcome(declined="only a presentation state"))
    assert (node.job()["state"], node.job()["reason"]) == ("answered", result.failure)


def test_an_object_that_is_damaged_or_makes_the_pacs_abort_holds_back_no_other(node, result):
    class Aborting(Pacs):
        def _store(self, event):
            return event.assoc.abort() if event.dataset.Modality == "SEG" else super()._store(event)

    node.run(version(result, 1, (Kind.SEG, Kind.SR, Kind.SUMMARY)))
    for kind, modality in ((Kind.SEG, "SEG"), (Kind.SUMMARY, "OT")):
        path = node.store.folder.result(1, 1) / kind.file_name
        slices_of(SOPClassUID=kind.sop_class, Modality=modality)[0].save_as(path, enforce_file_format=True)
    with Aborting() as pacs:
        outbox = Outbox(node.store, node.config.destinations[0].model_copy(update={"port": pacs.port}))
        for _ in range(3):
            outbox.send_due()
    assert [dataset.Modality for dataset in pacs.stored] == ["OT"]
    assert "damaged" in node.job()["deliveries"][1]["problem"]
