"""What hospital IT does to a node, by its commands."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest
from pydicom.fileset import FileSet

from analysis.errors import TryLater
from dicom_node.config import Config, Destination
from dicom_node.demo import MODEL
from dicom_node.demo.pacs import free_port
from dicom_node.network.web import stow, web_client
from dicom_node.results.written import Kind
from dicom_node.service.outbox import Outbox
from dicom_node.store.store import open_store
from tests.support import outside
from tests.support.certificates import issue
from tests.support.node import Node, Pacs, association_to, wait_for, write_config
from tests.support.reports import words
from tests.support.scans import PATIENT, saved, slab, slices_of


@pytest.fixture(scope="module")
def node(tmp_path_factory, pacs):
    places = {"down": free_port(), "pacs": pacs.port}
    destinations = [
        {"name": name, "ae_title": "PACS", "host": "127.0.0.1", "port": p} for name, p in places.items()
    ]
    folder = tmp_path_factory.mktemp("node")
    with Node(write_config(folder, destinations=destinations, console={"port": free_port()})) as node:
        yield node


@pytest.fixture
def do(cli, node):
    return lambda *command: cli(*command, "--config", node.file)


def test_a_destination_that_is_down_and_a_refused_class_hold_nothing_else_back(node, pacs, do):
    pacs.refuses, slices = (Kind.SEG.sop_class, Kind.REJECTION.sop_class), slab()
    node.send(slices)
    assert set(pacs.wait_for(slices, 2)) == {"SR", "OT"}
    wait_for(lambda: "does not accept Segmentation Storage" in do("status")[1])
    status = json.loads(do("status", "--json")[1])
    assert (status["running"], {row["destination"]: row["objects"] for row in status["outbox"]}) == (
        True,
        {"down": 3, "pacs": 1},
    )
    metrics = httpx.get(f"http://127.0.0.1:{node.config.console.port}/metrics", trust_env=False).text
    for line in ('hepanode_outbox_objects{destination="down"} 3.0', 'hepanode_studies{state="answered"} 1.0'):
        assert line in metrics.splitlines()
    code, printed = do("doctor")
    assert (code, "does not accept seg" in printed, "check its AE title, host and port" in printed) == (
        1,
        True,
        True,
    )

    assert do("jobs", "retract", 1, "--reason", "a test")[0] == 0
    wait_for(lambda: "takes no rejection note" in do("jobs", "show", 1)[1])
    pacs.refuses = ()
    node.send(slices)
    node.wait_for_state(slices, "answered")
    assert max(delivery["version"] for delivery in node.job(slices)["deliveries"]) == 2
    assert "SEG" not in [dataset.Modality for dataset in pacs.of(slices)]


def test_a_cd_is_submitted_resent_and_retried_with_a_new_model(node, pacs, do, tmp_path):
    disc, slices = FileSet(), slab(AccessionNumber="CD1")
    for one in slices:
        disc.add(one)
    disc.write(tmp_path)
    assert do("submit", tmp_path / "DICOMDIR", "--indication", "he")[0] == 0
    pacs.wait_for(slices)
    (job,) = json.loads(do("jobs", "--accession", "CD1", "--json")[1])
    assert do("jobs", "resend", job["id"], "--to", "pacs") == (0, "3 object(s) are queued.\n")
    pacs.wait_for(slices, 6)
    assert len({dataset.SOPInstanceUID for dataset in pacs.of(slices)}) == 3
    assert do("model", "activate", MODEL)[0] == do("jobs", "retry", job["id"])[0] == 0
    assert "confirmed by the operator" in words(pacs.wait_for(slices, 9)["SR"])
    assert {"resent", "retried", "activated"} < {
        entry["action"] for entry in json.loads(do("audit", "--json")[1])
    }


def test_erasing_leaves_no_byte_of_one_patient_and_all_of_another(node, pacs, do):
    def holders(word):
        return [
            path for path in node.config.data_dir.rglob("*") if path.is_file() and word in path.read_bytes()
        ]

    gone, stays = slab(PatientID="FORGETME", AccessionNumber="FORGETACC"), slab(PatientID="KEEPME")
    node.send(gone + stays)
    pacs.wait_for(gone), pacs.wait_for(stays)
    job, kept = node.job(gone)["id"], [path for path in holders(b"KEEPME") if path.suffix == ".dcm"]
    assert len(holders(b"FORGET")) > len(gone)
    assert do("erase", "FORGETME", "--yes")[0] == 0
    assert holders(b"FORGET") == holders(gone[0].StudyInstanceUID.encode()) == []
    assert all(path.exists() for path in kept)
    assert json.loads(do("audit", "--job", job, "--json")[1])[-1]["action"] == "erased"
    assert do("erase", "FORGETME", "--yes")[0] == 3


@pytest.mark.slow
def test_a_backup_of_a_running_node_finishes_its_work_elsewhere_without_duplicates(node, pacs, do, tmp_path):
    answered, waiting = slab(), slab()
    node.send(answered)
    pacs.wait_for(answered)
    node.worker().suspend()
    node.send(waiting)
    node.wait_for_state(waiting, "analysing")
    assert do("backup", "--out", node.file / "under a file")[0] == 1
    assert do("backup", "--out", tmp_path / "data")[0] == 0
    assert do("audit")[1].count("backed up") == 1
    node.worker().resume()
    pacs.wait_for(waiting)

    with (
        Pacs() as other,
        Node(
            write_config(
                tmp_path,
                destinations=[{"name": "down", "ae_title": "PACS", "host": "127.0.0.1", "port": other.port}],
            )
        ),
    ):
        for slices in (answered, waiting):
            restored, original = (
                {d.SOPInstanceUID for d in p.wait_for(slices).values()} for p in (other, pacs)
            )
            assert restored == original


def test_sigterm_lets_a_sender_and_the_analysis_finish_and_systemd_is_told(tmp_path, pacs):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "n"))
        systemd.settimeout(20)
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "n"), "JOURNAL_STREAM": "1:1"}
        node = Node(write_config(tmp_path, pacs.port), environment).start()
        heard = set()
        while len(heard) < 2:
            heard.add(systemd.recv(99))
    assert heard == {b"READY=1", b"WATCHDOG=1"}
    (tmp_path / "n").unlink()
    first, second = slab(), slab()
    node.worker().suspend()
    node.send(first)
    node.wait_for_state(first, "analysing")
    with association_to(node.port, second) as association:
        node.process.terminate()
        wait_for(lambda: "Stopping" in node.log)
        assert {association.send_c_store(one).Status for one in second} == {0}
    node.worker().resume()
    assert node.process.wait(60) == 0
    assert (len(pacs.of(first)), len(list(tmp_path.glob("data/spool/2/*")))) == (3, len(second))
    assert re.search(r'^<6>level=info job=1 msg="Result v1, after ', node.log, re.M)


def test_a_whole_first_run_reaches_its_destination_alone_and_logs_no_patient(tmp_path, pacs, cli):
    """strace sees native libraries too. The empty cache makes the node load torch and convert the networks."""
    trace = [outside.program("strace"), "-f", "--seccomp-bpf", "-qq", "-o", tmp_path / "trace"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    environment.pop("CI", None)  # some telemetry turns itself off where this is set
    config = write_config(tmp_path, pacs.port, console={"port": free_port()})
    cli("model", "activate", MODEL, "--config", config)
    node = Node(
        config, environment, [*trace, "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-s", "0"]
    ).start()
    slices, nameless = slices_of(**PATIENT), slab()[0]
    del nameless.SeriesInstanceUID
    node.send(slices + slab(BodyPartExamined="HEAD"))
    with association_to(node.port, [nameless]) as association:
        association.send_c_store(nameless)
    pacs.wait_for(slices)
    metrics = httpx.get(f"http://127.0.0.1:{node.config.console.port}/metrics", trust_env=False).text
    psutil.Process(node.process.pid).children()[0].terminate()
    assert node.process.wait(60) == 0
    reached = re.findall(r'_port=htons\((\d+)\).*?"([\da-f.:]+)"', (tmp_path / "trace").read_text())
    # Port 0 is the C library asking which local address it would use; no packet leaves.
    assert {place for place in reached if place[0] != "0"} == {(str(pacs.port), "127.0.0.1")}
    assert "secret" not in (node.log + metrics + cli("audit", "--config", config)[1]).lower()


def test_shadow_mode_analyses_and_sends_nothing(tmp_path, pacs, cli):
    slices, config = slab(), write_config(tmp_path, pacs.port, shadow=True)
    assert "not running" in cli("submit", saved(slices, tmp_path / "ct"), "--config", config)[1]
    with Node(config) as node:
        assert node.wait_for_state(slices, "answered")["deliveries"] == []
        assert cli("jobs", "resend", 1, "--config", config)[0] == 2
    assert (pacs.of(slices), (tmp_path / "data/results/1/v1/sr.dcm").exists()) == ([], True)
    assert cli("jobs", "resend", 1, "--config", write_config(tmp_path, pacs.port))[0] == 0
    with open_store(Config.read(config), time.time) as store:
        Outbox(store, store.config.destinations[0]).send_due()
    assert len(pacs.of(slices)) == 3


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (202, b'{"00081198": {"Value": [{}]}}'),
        (200, b"<html>Log in</html>"),
        (302, b""),
        (401, b"{}"),
        (409, b"{}"),
    ],
)
def test_a_stow_answer_that_is_no_success_is_not_taken_for_one(tmp_path, status, body):
    class Server(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(
                (
                    self.path,
                    self.headers["Authorization"],
                    self.rfile.read(int(self.headers["Content-Length"])),
                )
            )
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    heard = []
    (tmp_path / "token").write_text("Bearer abc\n")
    with HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.handle_request).start()
        url = f"http://127.0.0.1:{server.server_port}/web/"
        with (
            web_client(Destination(name="x", url=url, authorization_file=tmp_path / "token"), None) as client,
            pytest.raises(TryLater),
        ):
            stow(client, Path(__file__))
    assert heard[0][:2] == ("/web/studies", "Bearer abc")


def test_the_unit_that_the_package_writes_is_valid_and_hardened(cli, tmp_path):
    assert cli("files", "--out", tmp_path)[0] == 0
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [
        ".service",
        ".sysusers",
        ".tmpfiles",
        ".toml",
        ".toml",
    ]
    unit = tmp_path / "hepanode.service"
    unit.write_text(unit.read_text().replace("/opt/hepanode/bin/hepanode", "/bin/true"))
    assert outside.run("systemd-analyze", "verify", unit, check=True) == ""
    report = outside.run("systemd-analyze", "security", "--offline=true", unit, check=True)
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) < 2.5
    assert cli("files", "--out", tmp_path)[0] == 2


def test_32_senders_with_interleaved_series_all_succeed(node):
    studies = [slab(BodyPartExamined="HEAD") for _ in range(8)]
    images = [one for slices in studies for one in slices]
    together = threading.Barrier(32)

    def sender(share):
        with association_to(node.port, share) as association:
            together.wait(60)
            return {association.send_c_store(one).Status for one in share}

    with ThreadPoolExecutor(32) as senders:
        assert list(senders.map(sender, (images[start::32] for start in range(32)))) == [{0}] * 32
    for slices in studies:
        assert node.wait_for_state(slices, "declined")["series"][0]["images"] == len(slices)


@pytest.mark.slow
def test_analysis_goes_to_a_dask_cluster_over_tls_and_waits_for_it(tmp_path, pacs):
    address, theirs = f"tls://127.0.0.1:{free_port()}", issue(tmp_path, "cluster")
    files = (
        "--tls-ca-file",
        theirs["trusted"],
        "--tls-cert",
        theirs["certificate"],
        "--tls-key",
        theirs["key"],
    )
    options = (*files, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    config = write_config(tmp_path, pacs.port, tls=issue(tmp_path, "node"), cluster={"scheduler": address})
    with Node(config) as node, ExitStack() as stack:
        slices = slab()
        node.send(slices)
        node.wait_for_state(slices, "analysing")
        for part in (
            ("scheduler", "--host", address),
            ("worker", address, "--host", "127.0.0.1", "--no-nanny"),
        ):
            command = [sys.executable, "-m", f"distributed.cli.dask_{part[0]}", *part[1:], *options]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        assert set(pacs.wait_for(slices)) == {"SEG", "SR", "OT"}
        assert (node.worker(), node.job(slices)["failures"]) == (None, 0)
