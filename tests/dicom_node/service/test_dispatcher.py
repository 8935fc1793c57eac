"""The job table, outbox table and dispatcher on SQLite, with a worker whose answers the test sets."""

import subprocess
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from analysis.errors import SetupError, TryLater
from dicom_node.config import Config
from dicom_node.executors.worker import Worker
from dicom_node.request import Outcome
from dicom_node.results.written import Kind, Written
from dicom_node.service.dispatcher import Dispatcher
from dicom_node.store.database import Database
from dicom_node.store.folders import DataFolder
from dicom_node.store.overview import show_job
from dicom_node.store.results import Results
from dicom_node.store.studies import Studies, StudyKey
from tests.support.node import wait_for, write_config
from tests.support.scans import answer, saved, slices_of


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder, slices = tmp_path_factory.mktemp("result"), slices_of()
    return answer(saved(slices[:30] + slices[31:], folder), folder).result


@pytest.fixture
def node(tmp_path):
    config, node = Config.read(write_config(tmp_path)), SimpleNamespace(now=1000.0, reply=Outcome())

    def reply(_):
        if isinstance(node.reply, Exception):
            raise node.reply
        return node.reply

    def queue(repeated=False):
        study = node.studies.open(StudyKey("1.2", "P", "A", ""), [], names_patient=True)
        node.studies.enqueue(study, repeated=repeated)

    def run(outcome, repeated=False):
        node.reply = outcome
        queue(repeated)
        node.dispatcher.handle(node.studies.claim())

    with closing(Database(tmp_path / "db")) as database:
        node.studies, node.results = (table(database, lambda: node.now) for table in (Studies, Results))
        worker = SimpleNamespace(run=reply)
        node.dispatcher = Dispatcher(config, DataFolder(tmp_path), node.studies, node.results, worker)
        node.config, node.queue, node.run, node.job = config, queue, run, lambda: show_job(database, 1)
        yield node


def version(result, number):
    return Outcome(
        (), result.model_copy(update={"version": number}), (Written(Kind.SR, "1.1", f"2.{number}"),)
    )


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
        wait_for(lambda: node.job()["state"] == "answered", 10)
    finally:
        node.dispatcher.stopping.set()
        thread.join()


def test_a_replaced_result_that_has_not_gone_yet_never_goes(node, result):
    node.run(version(result, 1))
    node.run(version(result, 2))
    assert [delivery.version for delivery in node.results.due("pacs")] == [2]


def test_a_pacs_that_answers_each_result_with_the_study_cannot_start_a_loop(node, result):
    node.run(version(result, 1))
    sent = 0
    for _ in range(10):
        for delivery in node.results.due("pacs"):
            node.results.delivered(delivery)
            sent += 1
        node.run(Outcome(), repeated=True)
    assert sent == 4


def test_waiting_results_follow_a_renamed_destination_or_say_that_it_is_gone(node, result):
    node.run(version(result, 1))
    renamed = node.config.destinations[0].model_copy(update={"name": "archive"})
    assert node.results.follow_renames([renamed]) == []
    assert len(node.results.due("archive")) == 1
    assert node.results.follow_renames([renamed.model_copy(update={"name": "x", "ae_title": "X"})]) == [
        "archive"
    ]
    assert "no such destination" in node.job()["deliveries"][0]["problem"]


def test_a_worker_that_takes_too_long_is_stopped(tmp_path):
    worker = Worker(Config.read(write_config(tmp_path, jobs={"timeout_seconds": 0.01})))
    try:
        with pytest.raises(TryLater, match=r"stopped after 0\.01 s"):
            worker.wait_until_ready()
    finally:
        worker.close()


def test_a_database_from_a_later_release_is_refused(tmp_path):
    with closing(Database(tmp_path / "db")) as database:
        database.run("PRAGMA user_version = 999")
    with pytest.raises(SetupError, match="from a later Hepanode"):
        Database(tmp_path / "db")


@pytest.mark.parametrize("silenced", [True, False])
def test_pydicom_cannot_put_a_value_into_the_log(silenced):
    code = "import pydicom, dicom_node.logs as logs; " + "logs.start_logging(10); " * silenced
    code += "pydicom.Dataset().PatientID = 'SECRET' * 20; pydicom.Dataset().StudyInstanceUID = 'SECRET'"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ("SECRET" in done.stderr) is not silenced
