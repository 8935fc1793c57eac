"""Put a real node under load: many senders, many series, a long series, a large job table, an HL7 feed."""

import argparse
import sqlite3
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

from analysis.phantom.scan import make_phantom
from analysis.volume import Volume
from benchmarks.running import CONFIG, HEPANODE, node, peak_gb, seconds, send
from benchmarks.scans import kits, new_study
from dicom_node.config import Config
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.demo.hospital import clinical_messages, send_messages
from dicom_node.demo.pacs import TITLE
from dicom_node.network.sender import associated
from dicom_node.service.retention import Retention
from dicom_node.store.store import Store, open_store

JOBS = 100_000


def many_series(folder: Path, count: int) -> None:
    """32 senders at a time, each with a share of every series; echoes go on while the node analyses."""
    image = make_phantom(1, spacing=(5.0, 3.0, 3.0)).image.crop((slice(28, 42), slice(35, 98), slice(20, 83)))
    echoes: list[float] = []

    def echo() -> None:
        with associated(TITLE, peer, []) as association:
            association.send_c_echo()

    with node(folder, WEIGHTS, MODEL) as (peer, process, received), ThreadPoolExecutor(32) as senders:
        for done in range(40, count + 1, 40):
            slices = [one for _ in range(40) for one in new_study(image)]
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
    scan = kits(shared, 3000)
    mirrored = Volume(scan.array[:, :, ::-1], scan.affine * [1, 1, -1, 1])
    subprocess.run(
        [*HEPANODE, "model", "import", shared / "test-model.csv", "--out", folder / "m"], check=True
    )
    with node(folder, weights or shared / "standin-weights", folder / "m") as (peer, process, received):
        slices = new_study(mirrored)
        print(f"received at {len(slices) / seconds(lambda: send(peer, slices)):.0f} images a second")
        print(f"answered after {seconds(lambda: [received.get(timeout=1800) for _ in range(3)]):.0f} s")
        print(f"peak memory {peak_gb(process):.1f} GB")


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
    (folder / "node.toml").write_text(CONFIG.format(port=1, pacs=1, hl7=1, weights=WEIGHTS, quiet=1))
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
