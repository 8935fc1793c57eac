"""Put a real node under load: many senders, many series, a long series, a large job table, an HL7 feed."""

import argparse
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import psutil
from pydicom import Dataset
from pydicom.uid import CTImageStorage

from analysis.images import read_ct
from analysis.phantom.dicom import as_dicom
from analysis.phantom.scan import make_phantom
from analysis.segmentation.zoom import zoom_image
from analysis.volume import Volume
from dicom_node.config import Config, Peer
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.demo.hospital import clinical_messages, send_messages
from dicom_node.demo.pacs import LOOPBACK, TITLE, free_port, small_pacs
from dicom_node.network.sender import associated
from dicom_node.service.retention import Retention
from dicom_node.store.store import Store, open_store

HEPANODE = [sys.executable, "-m", "dicom_node"]
JOBS = 100_000
CONFIG = """data_dir = "data"
allow_test_material = true
listener = {{ port = {port}, quiet_seconds = 0.1, indications = ["he"] }}
senders = [{{ ae_title = "PACS", host = "127.0.0.1" }}]
destinations = [{{ name = "pacs", ae_title = "PACS", host = "127.0.0.1", port = {pacs} }}]
segmentation = {{ weights = '{weights}' }}
retention = {{ image_days = 0, result_days = 0 }}
clinical.hl7 = {{ port = {hl7}, senders = [{{ host = "127.0.0.1" }}] }}
"""


@contextmanager
def node(
    folder: Path, weights: Path, model: Path, *, console: bool = False
) -> Iterator[tuple[Peer, psutil.Process, SimpleQueue[Dataset]]]:
    received: SimpleQueue[Dataset] = SimpleQueue()
    peer, config = Peer(ae_title="HEPANODE", host=LOOPBACK, port=free_port()), folder / "node.toml"
    with small_pacs(received) as pacs, (folder / "log").open("w") as log:
        config.write_text(
            CONFIG.format(port=peer.port, pacs=pacs.port, hl7=free_port(), weights=weights.absolute())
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
    with associated(TITLE, peer, [CTImageStorage]) as association:
        if statuses := {association.send_c_store(one).get("Status") for one in slices} - {0}:
            raise RuntimeError(f"the node answered {statuses}")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def many_series(folder: Path, count: int) -> None:
    """32 senders at a time, each with a share of every series; echoes go on while the node analyses."""
    image = make_phantom(1, spacing=(5.0, 3.0, 3.0)).image.crop((slice(28, 42), slice(35, 98), slice(20, 83)))
    echoes: list[float] = []

    def echo() -> None:
        with associated(TITLE, peer, []) as association:
            association.send_c_echo()

    with node(folder, WEIGHTS, MODEL) as (peer, process, received), ThreadPoolExecutor(32) as senders:
        for done in range(40, count + 1, 40):
            slices = [one for _ in range(40) for one in as_dicom(image, datetime.now().astimezone())]
            list(senders.map(send, [peer] * 32, [slices[start::32] for start in range(32)]))
            for _ in range(3 * 40):
                received.get(timeout=300)
                echoes.append(seconds(echo))
            if done == 40 or done % 200 == 0:
                family = [process, *process.children()]
                usage = ", ".join(
                    f"{p.memory_info().rss / 1e6:.0f} MB and {p.num_fds()} files" for p in family
                )
                print(f"after {done} series: {usage}", flush=True)
    print(f"C-ECHO with its association: median {statistics.median(echoes):.3f} s, worst {max(echoes):.3f} s")


def long_series(folder: Path, shared: Path, weights: Path | None) -> None:
    """A real scan, interpolated to 3,000 slices and stored mirrored, which costs the node a flip."""
    scan = read_ct(shared / "data/ct-noncontrast/dicom")
    shape, step = (3000, *scan.array.shape[1:]), (len(scan.array) - 1) / 2999
    pixels = zoom_image(scan.array, shape).astype(np.int16)[:, :, ::-1]
    affine = scan.affine * [step, 1, -1, 1]
    subprocess.run(
        [*HEPANODE, "model", "import", shared / "test-model.csv", "--out", folder / "m"], check=True
    )
    with node(folder, weights or shared / "standin-weights", folder / "m") as (peer, process, received):
        slices = as_dicom(Volume(pixels, affine), datetime.now().astimezone())
        print(f"received at {len(slices) / seconds(lambda: send(peer, slices)):.0f} images a second")
        print(f"answered after {seconds(lambda: [received.get(timeout=1800) for _ in range(3)]):.0f} s")
        statuses = (Path(f"/proc/{p.pid}/status").read_text() for p in (process, *process.children()))
        print(
            f"peak memory {sum(int(s.split('VmHWM:')[1].split()[0]) for s in statuses) * 1024 / 1e9:.1f} GB"
        )


def hl7_feed(folder: Path, count: int = 5000) -> None:
    """One sender, which waits for each acknowledgement. Every message is another patient's eight results."""
    now = datetime.now().astimezone()
    messages = [clinical_messages(f"P{number}", now)[0] for number in range(count)]
    with node(folder, WEIGHTS, MODEL):
        config = Config.read(folder / "node.toml")
        port = config.clinical.hl7.port if config.clinical.hl7 else 0
        taken = seconds(partial(send_messages, port, messages))
    with closing(sqlite3.connect(config.data_dir / "hepanode.db")) as database:
        (stored,) = database.execute("SELECT count(DISTINCT patient_id) FROM observations").fetchone()
    print(f"{stored} of {count} messages stored, at {count / taken:.0f} a second")


def fill_tables(store: Store) -> None:
    """`JOBS` answered studies, a minute apart, each with the first study's result if there is one."""
    first = store.results.latest(1)
    run = store.database.run
    with store.database.transaction():
        run(
            """WITH RECURSIVE n(i, t) AS (SELECT 2, ?1 - 60 * ?2 UNION ALL SELECT i + 1, t + 60 FROM n WHERE i <= ?2)
            INSERT INTO studies (id, uid, patient_id, accession, study_date, indications, state, opened, changed,
                spooled) SELECT i, i, i, i, strftime('%Y%m%d', t, 'unixepoch'), '{}', 'answered', t, t, 0 FROM n""",
            *(store.clock(), JOBS),
        )
        run("INSERT INTO patients SELECT id, '', id FROM studies WHERE id > 1")
        run(
            """INSERT INTO results (study, version, created, seconds, whole, content)
            SELECT id, 1, changed, 60, 0, ? FROM studies WHERE id > 1""",
            first.model_dump_json() if first else "0" * 4000,
        )
        each = """FROM results, json_each('["SEG", "SR", "SUMMARY"]') WHERE study > 1"""
        run(f"INSERT INTO objects SELECT results.id || value, results.id, value, '', '' {each}")
        run(
            f"""INSERT INTO deliveries (object, destination, address, state, delivered)
            SELECT results.id || value, 'pacs', '', 'delivered', created {each}"""
        )
        run(
            """INSERT INTO audit (time, actor, action, job, detail) SELECT created, 'node', value, study, ''
            FROM results, json_each('["received", "answered", "sent", "sent", "sent", "deleted"]') WHERE study > 1"""
        )


def large_table(folder: Path) -> None:
    (folder / "node.toml").write_text(CONFIG.format(port=1, pacs=1, hl7=1, weights=WEIGHTS))
    with open_store(Config.read(folder / "node.toml"), time.time) as store:
        fill_tables(store)
        ticks = (store.studies.claim, lambda: store.deliveries.due("pacs"), Retention(store).sweep)
        print(f"with {JOBS} jobs, the ticks take {1000 * sum(map(seconds, ticks)):.1f} ms together")
    for command in (["status"], ["jobs"], ["jobs", "--accession", "1"]):
        line = [*HEPANODE, *command, "--config", str(folder / "node.toml")]
        taken = seconds(partial(subprocess.run, line, check=True, capture_output=True))
        print(f"hepanode {' '.join(command)}: {taken:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("many", "long", "table", "hl7"))
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--weights", type=Path, help="for the long series; default: the stand-ins")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.what == "many":
            many_series(Path(name), options.series)
        elif options.what == "long":
            long_series(Path(name), options.shared, options.weights)
        elif options.what == "hl7":
            hl7_feed(Path(name))
        else:
            large_table(Path(name))


if __name__ == "__main__":
    main()
