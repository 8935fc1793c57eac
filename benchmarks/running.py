"""A real node to time, and the means to time it."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

import psutil
from pydicom import Dataset

from dicom_node.config import Peer
from dicom_node.demo.pacs import LOOPBACK, TITLE, free_port, small_pacs
from dicom_node.network.sender import associated

HEPANODE = [sys.executable, "-m", "dicom_node"]
CONFIG = """data_dir = "data"
allow_test_material = true
listener = {{ port = {port}, quiet_seconds = {quiet}, indications = ["he"] }}
senders = [{{ ae_title = "PACS", host = "127.0.0.1" }}]
destinations = [{{ name = "pacs", ae_title = "PACS", host = "127.0.0.1", port = {pacs} }}]
segmentation = {{ weights = '{weights}' }}
retention = {{ image_days = 0, result_days = 0 }}
clinical.hl7 = {{ port = {hl7}, senders = [{{ host = "127.0.0.1" }}] }}
"""


@contextmanager
def node(
    folder: Path, weights: Path, model: Path, *, console: bool = False, quiet: float = 0.1
) -> Iterator[tuple[Peer, psutil.Process, SimpleQueue[Dataset]]]:
    received: SimpleQueue[Dataset] = SimpleQueue()
    peer, config = Peer(ae_title="HEPANODE", host=LOOPBACK, port=free_port()), folder / "node.toml"
    with small_pacs(received) as pacs, (folder / "log").open("w") as log:
        config.write_text(
            CONFIG.format(
                port=peer.port, pacs=pacs.port, hl7=free_port(), weights=weights.absolute(), quiet=quiet
            )
        )
        if console:  # its slices are kept as long as the results
            kept = config.read_text().replace(", result_days = 0", "")
            config.write_text(f"{kept}console.port = {free_port()}")
        subprocess.run([*HEPANODE, "model", "activate", model, "--config", config], check=True, stdout=log)
        with subprocess.Popen([*HEPANODE, "serve", "--config", config], stderr=log) as process:
            try:
                while "Ready" not in (folder / "log").read_text() and process.poll() is None:
                    time.sleep(0.1)
                yield peer, psutil.Process(process.pid), received
            except Exception:
                print(*(folder / "log").read_text().splitlines()[-50:], sep="\n")
                raise
            finally:
                process.terminate()


def send(peer: Peer, slices: list[Dataset]) -> None:
    with associated(TITLE, peer, {one.SOPClassUID for one in slices}) as association:
        if statuses := {association.send_c_store(one).get("Status") for one in slices} - {0}:
            raise RuntimeError(f"the node answered {statuses}")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_gb(process: psutil.Process) -> float:
    """Each process's own peak, summed over it and its children."""
    statuses = (Path(f"/proc/{one.pid}/status").read_text() for one in (process, *process.children()))
    return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) * 1024 / 1e9
