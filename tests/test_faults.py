"""Kills, a PACS outage and a full disk, at seeded moments. Nothing may be lost or repeated."""

import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.node import Node, Pacs, association_to, wait_for, write_config
from tests.support.outside import need
from tests.support.scans import phantom, slices_of


@contextmanager
def small_disk(folder, megabytes):
    folder.mkdir()
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", folder], capture_output=True
    )
    need(mounted.returncode == 0, "the right to mount a tmpfs; `make test` gives it")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as stream:
        while True:
            stream.write(bytes(2**20))


def send_until_acknowledged(port, slices, refusals, stop):
    """As a PACS does: what was acknowledged is never sent again."""
    left = list(slices)
    while left and not stop.is_set():
        with suppress(RuntimeError), association_to(port, left) as association:
            while left and (status := association.send_c_store(left[0]).get("Status")) == 0:
                del left[0]
            refusals[status] += 1
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("series", "kills"),
    [pytest.param(12, 6, marks=pytest.mark.slow), pytest.param(200, 50, marks=pytest.mark.long)],
)
def test_every_acknowledged_series_is_answered_exactly_once(tmp_path, series, kills):
    chance, image = random.Random(series), phantom().image.crop((slice(28, 42), slice(35, 98), slice(20, 83)))
    studies, pacs, refusals, stop = (
        [slices_of(image) for _ in range(series)],
        Pacs(),
        Counter(),
        threading.Event(),
    )
    # Kills are no fault of a series, and here they are frequent enough to hit the same one thrice.
    changes = {"jobs": {"attempts": 20}, "listener": {"quiet_seconds": 3}}
    node = Node(write_config(tmp_path, pacs.port, **changes))
    # A result takes 5 MB, and the node keeps it while the PACS is down, however full the disk is.
    with small_disk(tmp_path / "data", 400 + 8 * series), pacs:
        node.start()
        try:
            for step in range(kills):
                batch = [one for slices in studies[step::kills] for one in slices]
                sender = threading.Thread(
                    target=send_until_acknowledged, args=(node.port, batch, refusals, stop)
                )
                if step == kills // 3:
                    pacs.__exit__()
                if step == kills // 2:
                    fill(tmp_path / "data/ballast")
                sender.start()
                if step == kills // 2:
                    wait_for(lambda: refusals[0xA700])
                    time.sleep(4)
                    (tmp_path / "data/ballast").unlink()
                if step == 2 * kills // 3:
                    pacs.__enter__()
                time.sleep(chance.choice([0.2, 6]) * chance.random())
                if chance.random() < 0.6 or not (worker := node.worker()):
                    node.stop(signal.SIGKILL)
                    node.start()
                else:
                    with suppress(psutil.NoSuchProcess):
                        os.kill(worker.pid, signal.SIGKILL)
                sender.join(120)
            wait_for(lambda: len({one.SOPInstanceUID for one in pacs.stored}) >= 3 * series, 60 + 4 * series)
            jobs = [node.wait_for_state(slices, "answered") for slices in studies]
        finally:
            stop.set()
            node.stop()

    for slices, job in zip(studies, jobs, strict=True):
        assert job["series"][0]["images"] == len(slices)
        versions = {dataset.SOPInstanceUID: dataset.as_sent for dataset in pacs.of(slices)}
        assert len(versions) == 3
        assert all(dataset.as_sent == versions[dataset.SOPInstanceUID] for dataset in pacs.of(slices))
