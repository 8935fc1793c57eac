"""`hepanode serve` as a process, between a sender and a PACS."""

import errno
import shutil
import signal
import stat
from unittest import mock

import httpx
import pytest
from pydicom.uid import generate_uid

from dicom_node.demo import WEIGHTS
from dicom_node.demo.pacs import free_port
from dicom_node.store.shelf import Shelf
from tests.support.node import Node, Pacs, wait_for, write_config
from tests.support.reports import numbers, words
from tests.support.scans import MODEL, PATIENT, phantom, slab, slices_of


@pytest.fixture(scope="module")
def node(tmp_path_factory, pacs):
    with Node(
        write_config(tmp_path_factory.mktemp("node"), pacs.port, console={"port": free_port()})
    ) as node:
        yield node


def test_a_study_comes_back_scored_by_the_model_that_is_active_then(node, pacs):
    before = slab()
    node.send(before)
    assert "no HE model is installed" in words(pacs.wait_for(before)["SR"])

    Shelf(node.config.data_dir / "models").activate(MODEL)
    slices = slices_of(**PATIENT)
    venous = slices_of(
        phantom(120).image, StudyInstanceUID=slices[0].StudyInstanceUID, SliceThickness=4, **PATIENT
    )
    node.send(venous + slices)
    objects = pacs.wait_for(slices)
    assert set(objects) == {"SEG", "SR", "OT"}
    assert {dataset.PatientID for dataset in objects.values()} == {"SECRETID77"}
    assert 0 < numbers(objects["SR"], "Risk of")[0] < 100
    chosen, other = node.job(slices)["series"]
    assert (chosen["uid"], chosen["reason"]) == (slices[0].SeriesInstanceUID, None)
    assert "contrast-enhanced" in other["reason"]

    assert "secret" not in node.log.lower()
    kept = [path for path in node.config.data_dir.rglob("*") if "models" not in path.parts]
    assert {"hepanode.db", "sr.dcm"} < {path.name for path in kept}
    for path in kept:
        assert "secret" not in str(path).lower()
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_a_study_without_a_suitable_series_is_only_recorded(node, pacs):
    head = slab(BodyPartExamined="HEAD")
    node.send(head)
    assert "body part is HEAD" in node.wait_for_state(head, "declined")["reason"]
    assert node.job(head)["deliveries"] == pacs.of(head) == []


def test_a_series_sent_again_gets_the_bytes_that_it_already_had(node, pacs):
    slices = slab()
    node.send(slices)
    pacs.wait_for(slices)
    node.send(slices)
    pacs.wait_for(slices, 6)
    sent = [dataset.as_sent for dataset in pacs.of(slices)]
    assert sent[:3] == sent[3:]


def test_the_nodes_own_output_routed_back_starts_nothing(node, pacs):
    slices = slab()
    node.send(slices)
    ours = list(pacs.wait_for(slices).values())
    before = node.log.count("Receiving")
    node.send(ours)
    assert node.log.count("Receiving") == before
    node.send(slices + ours)
    job = node.wait_for_state(slices, "answered")
    assert [note["images"] for note in job["series"]] == [len(slices)]
    assert all(delivery["delivered"] for delivery in job["deliveries"])
    assert len(pacs.of(slices)) == 3


def test_late_images_give_a_result_that_replaces_the_first(node, pacs):
    slices = slab()
    node.send(slices[:5] + slices[6:])
    assert "slices are missing" in words(pacs.wait_for(slices, 1)["SR"])
    node.send([slices[5]])
    assert "Replaces version 1" in words(pacs.wait_for(slices, 4)["SR"])


def test_a_failure_status_is_retried_with_the_same_bytes_and_holds_back_no_other_object(node, pacs):
    pacs.statuses.update(SEG=0xA700, OT=0xB000)
    slices = slab()
    node.send(slices)
    assert set(pacs.wait_for(slices, 2)) == {"SR", "OT"}
    wait_for(lambda: node.job(slices)["deliveries"][0]["failures"] > 1)
    assert "A700" in node.job(slices)["deliveries"][0]["problem"]
    pacs.statuses.clear()
    pacs.wait_for(slices)
    offers = [d for d in pacs.offered if d.StudyInstanceUID == slices[0].StudyInstanceUID]
    assert len({dataset.as_sent for dataset in offers}) == len(pacs.of(slices)) == 3


def test_a_killed_worker_costs_one_attempt(node, pacs):
    slices = slab()
    worker = node.worker()
    worker.suspend()
    node.send(slices)
    node.wait_for_state(slices, "analysing")
    worker.kill()
    pacs.wait_for(slices)
    assert node.job(slices)["failures"] == 1


def test_health_and_a_second_node(node, cli):
    assert httpx.get(f"http://127.0.0.1:{node.config.console.port}/healthz", trust_env=False).text == "ok\n"
    status, printed = cli("serve", "--config", node.file)
    assert (status, "already running" in printed) == (2, True)


@pytest.mark.parametrize("key", ["listener", "console"])
def test_serve_and_doctor_name_the_key_of_a_port_that_is_in_use(node, cli, tmp_path, key):
    with Pacs() as pacs:
        config = write_config(tmp_path, pacs.port, **{key: {"port": node.port}})
        for command, code in (("serve", 2), ("doctor", 1)):
            status, printed = cli(command, "--config", config)
            assert (status, "it is in use" in printed, f"change {key}.port" in printed) == (code, True, True)


@pytest.mark.parametrize(
    ("number", "cure"),
    [(errno.EADDRNOTAVAIL, "Change listener.host"), (errno.EACCES, "CAP_NET_BIND_SERVICE")],
)
def test_a_port_that_cannot_be_had_for_another_reason_has_another_cure(tmp_path, cli, number, cure):
    config = write_config(tmp_path)
    with mock.patch("socket.create_server", side_effect=OSError(number, "")):
        assert cure in cli("serve", "--config", config)[1]


@pytest.mark.parametrize("command", [["serve"], ["status"], ["weights", "import", "."], ["user", "list"]])
def test_no_other_user_leaves_files_in_the_data_folder(tmp_path, cli, monkeypatch, command):
    data = shutil.copytree(WEIGHTS, tmp_path / "data/weights").parent
    config = write_config(tmp_path, segmentation={"weights": "data/weights"})
    monkeypatch.setattr("os.geteuid", lambda: data.stat().st_uid + 1)
    status, printed = cli(*command, "--config", config)
    assert (status, "sudo -u" in printed, list(data.iterdir())) == (2, True, [data / "weights"])


@pytest.mark.slow
def test_work_survives_a_kill_while_arriving_and_a_pacs_that_is_down(tmp_path):
    pacs, slices = Pacs(), slab(StudyInstanceUID=generate_uid())
    node = Node(write_config(tmp_path, pacs.port, listener={"quiet_seconds": 600})).start()
    node.send(slices)
    worker = node.worker()
    node.stop(signal.SIGKILL)
    wait_for(lambda: not worker.is_running() or worker.status() == "zombie")

    node = Node(write_config(tmp_path, pacs.port)).start()
    wait_for(lambda: any(delivery["failures"] for delivery in node.job(slices)["deliveries"]))
    assert node.stop() == 0
    with pacs, node:
        assert set(pacs.wait_for(slices)) == {"SEG", "SR", "OT"}
    assert len(pacs.offered) == 3


@pytest.mark.parametrize(
    ("changes", "cure"),
    [
        ({"segmentation": {"weights": "nowhere"}}, "hepanode weights fetch --to"),
        ({"allow_test_material": False}, "allow_test_material"),
        ({"listener": {"quiet": 1}}, "listener.quiet: unknown key"),
        ({"senders": []}, "[[senders]]"),
    ],
)
def test_start_up_stops_with_the_cure_on_the_last_line(tmp_path, cli, changes, cure):
    status, printed = cli("serve", "--config", write_config(tmp_path, **changes))
    assert status == 2
    assert cure in printed.splitlines()[-1]
