"""Time the console's pages with 100,000 jobs stored, on an idle node and while it analyses a real scan."""

import argparse
import gc
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import httpx

from analysis.images import read_ct
from analysis.phantom.dicom import as_dicom
from analysis.phantom.scan import make_phantom
from benchmarks.load import fill_tables
from benchmarks.running import node, seconds, send
from dicom_node.config import Config
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.store.accounts import Accounts
from dicom_node.store.roles import Role
from dicom_node.store.store import open_store

PASSWORD = "for this benchmark alone"
SEARCHES = {
    "accession": {"accession": "77"},
    "patient": {"patient": "77"},
    "dates": {"from": "2000-01-01", "to": "2100-01-01"},
    "state and dates": {"state": "answered", "from": "2000-01-01", "to": "2000-01-02"},
    "undelivered": {"state": "undelivered"},
}
PAGES: tuple[str, ...] = (
    "/",
    "/studies",
    "/studies?state=answered",
    "/studies/1",
    "/models",
    "/audit",
    "/audit?job=77",
)
PAGES += ("/audit?actor=node&action=sent", "/audit?action=sent&to=2000-01-01", "/audit?actor=node&before=9")


def requests(web: httpx.Client) -> dict[str, Callable[[], object]]:
    def get(*paths: str) -> None:
        for path in paths:
            web.get(path).raise_for_status()

    def search(fields: dict[str, str]) -> None:
        web.post("/studies", data=fields | form, follow_redirects=True).raise_for_status()

    form = {"csrf": re.findall('name="csrf" value="(.*?)"', web.get("/").text)[0]}
    timed: dict[str, Callable[[], object]] = {path: partial(get, path) for path in PAGES}
    timed |= {f"search by {name}": partial(search, fields) for name, fields in SEARCHES.items()}
    return timed | {
        "a slice, both layers": partial(
            get, *(f"/studies/1/v1/slices/organs/30/{n}" for n in ("ct", "outlines"))
        )
    }


def measure(timed: dict[str, Callable[[], object]], goes_on: Callable[[], bool]) -> dict[str, list[float]]:
    taken: dict[str, list[float]] = {name: [] for name in timed}
    gc.freeze()  # or the pauses of this process would count as the node's
    while goes_on():
        for name, request in timed.items():
            taken[name].append(1000 * seconds(request))
            time.sleep(0.02)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    scan = read_ct(parser.parse_args().shared / "data/ct-noncontrast/dicom")
    now = datetime.now().astimezone()
    with (
        tempfile.TemporaryDirectory() as name,
        node(Path(name), WEIGHTS, MODEL, console=True) as (peer, _, received),
    ):
        config = Config.read(Path(name, "node.toml"))
        send(peer, as_dicom(make_phantom(1).image, now))
        for _ in range(3):
            received.get(timeout=300)
        with open_store(config, time.time) as store:
            Accounts(store).add("bench", Role.OPERATOR, PASSWORD, "benchmark")
            fill_tables(store)
            with httpx.Client(base_url=config.console.url if config.console else "", trust_env=False) as web:
                web.post("/login", data={"name": "bench", "password": PASSWORD})
                timed, until = requests(web), time.monotonic() + 15
                idle = measure(timed, lambda: time.monotonic() < until)
                for study in [as_dicom(scan, now, PatientID=f"SCAN{n}") for n in range(4)]:
                    send(peer, study)
                at_work = "SELECT 1 FROM studies WHERE state IN ('receiving', 'queued', 'analysing')"
                busy = measure(timed, lambda: bool(store.database.run(at_work)))
    print("| Request | Idle: median, worst (ms) | Analysing: median, worst (ms) |\n|---|---|---|")
    for what in timed:
        cells = (f"{statistics.median(run[what]):.0f}, {max(run[what]):.0f}" for run in (idle, busy))
        print(f"| {what} | {' | '.join(cells)} |")
    print(f"{len(idle['/'])} and {len(busy['/'])} rounds")


if __name__ == "__main__":
    main()
