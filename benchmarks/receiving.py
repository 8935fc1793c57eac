"""DCMTK's storescu sends the same files to Hepanode, to Orthanc and to storescp."""

import json
import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from analysis.phantom.dicom import save_series
from analysis.volume import Volume
from benchmarks.running import node, seconds
from benchmarks.scans import new_study
from benchmarks.table import Row
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.demo.pacs import LOOPBACK, free_port

ROUNDS = 5
# pynetdicom has programs of DCMTK's names. Without TCP_NODELAY, DCMTK waits 40 ms for each image.
DCMTK = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "TCP_NODELAY": "1"}


def run(image: Volume, folder: Path) -> list[Row]:
    if {name for _, name in socket.if_nameindex()} != {"lo"}:
        raise SystemExit(
            "Orthanc and storescp listen on every interface; run this under scripts/loopback-only"
        )
    taken: dict[str, list[float]] = {}
    with ExitStack() as stack:
        ports = {
            "ours": stack.enter_context(node(folder, WEIGHTS, MODEL, quiet=3600))[0].port,
            "orthanc": stack.enter_context(_listening(_orthanc, folder)),
            "storescp": stack.enter_context(_listening(_storescp, folder)),
        }
        # Nothing is deleted meanwhile, since ext4 is slow to make files just after that.
        for number in range(ROUNDS):
            save_series(new_study(image), images := folder / f"images{number}")
            for name, port in ports.items():
                os.sync()
                line = [*"storescu -aet PACS -aec HEPANODE +sd".split(), LOOPBACK, str(port), str(images)]
                sending = partial(subprocess.run, line, check=True, env=DCMTK)
                taken.setdefault(name, []).append(seconds(sending))
    ours, orthanc, storescp = map(statistics.median, taken.values())
    stage = f"Receiving {len(image.array)} images, synced"
    return [
        Row(stage, "Orthanc, synced", ours, orthanc, 2),
        Row(stage, "`storescp`, not synced", ours, storescp, 0.5),
    ]


def _orthanc(folder: Path, port: int) -> list[object]:
    storage = dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(folder / "orthanc"))
    settings = {
        "DicomPort": port,
        "HttpServerEnabled": False,
        "SyncStorageArea": True,
        "MaximumPduLength": 2**17,
    }
    (folder / "orthanc.json").write_text(json.dumps(settings | storage))
    return ["Orthanc", folder / "orthanc.json"]


def _storescp(folder: Path, port: int) -> list[object]:
    return ["storescp", "--output-directory", folder, "--bit-preserving", "--max-pdu", 2**17, port]


@contextmanager
def _listening(program: Callable[[Path, int], list[object]], folder: Path) -> Iterator[int]:
    line = program(folder, port := free_port())
    with subprocess.Popen(list(map(str, line)), env=DCMTK, stderr=subprocess.DEVNULL) as process:
        try:
            echo = ["echoscu", LOOPBACK, str(port)]
            while (
                subprocess.run(echo, env=DCMTK, check=False, capture_output=True).returncode
                and process.poll() is None
            ):
                time.sleep(0.2)
            yield port
        finally:
            process.terminate()
