"""The demo from start to end."""

import logging
import secrets
import tempfile
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue

from PIL import Image
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from analysis.errors import TryLater
from analysis.phantom.dicom import as_dicom, save_series
from analysis.phantom.scan import make_phantom
from dicom_node.clock import local_time
from dicom_node.config import (
    Clinical,
    Config,
    Console,
    Destination,
    Hl7,
    Hl7Sender,
    Limits,
    Listener,
    Peer,
    Segmentation,
    Sender,
)
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.demo.hospital import PATIENT, clinical_messages, send_messages
from dicom_node.demo.pacs import LOOPBACK, TITLE, free_port, route, small_pacs
from dicom_node.logs import start_logging
from dicom_node.results.codes import REPLACES, SCORES
from dicom_node.results.written import Kind
from dicom_node.service.node import running, stop_signal
from dicom_node.store.accounts import Accounts
from dicom_node.store.audit import operator
from dicom_node.store.roles import Role
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from models.bundle import Bundle

# The demo's networks and model were fitted on other seeds.
SEED, SEVERITY = 2027, 0.7
PATIENCE_SECONDS = 300
KINDS = {"SEG": Kind.SEG, "SR": Kind.SR, "OT": Kind.SUMMARY}


def run_demo(out: Path, say: Callable[[str], None], *, keep: bool = False) -> None:
    """With `keep` the node stays up, with its console, until it is interrupted."""
    started, scanned = time.monotonic(), local_time(time.time())
    start_logging(logging.INFO, logging.Formatter("    node: %(message)s"))
    say("1/5 Generating an abdominal CT phantom")
    files = save_series(as_dicom(make_phantom(SEED, SEVERITY).image, scanned, **PATIENT), out / "ct")

    received: SimpleQueue[Dataset] = SimpleQueue()
    with tempfile.TemporaryDirectory(prefix="hepanode-") as data_dir, small_pacs(received) as pacs:
        say("2/5 Starting a small PACS and the node on loopback")
        hl7 = Hl7(port=free_port(), senders=(Hl7Sender(host=LOOPBACK),))
        config = _config(Path(data_dir), pacs, hl7, Console(port=free_port()) if keep else None)
        Shelf.of(config).activate(Bundle.open(MODEL))
        with running(config, time.time):
            say(f"3/5 Routing {len(files)} images to the node")
            route(files, Peer(ae_title=config.listener.ae_title, host=LOOPBACK, port=config.listener.port))
            say("4/5 Waiting for the results (a first run also compiles the radiomics code)")
            first = _wait_for(received, 3)
            say(f"\nThe report that the PACS received, after {time.monotonic() - started:.0f} s, opens:\n")
            say(_quote(first[Kind.SR], codes.DCM.Summary))

            say("5/5 Sending laboratory results and diagnoses by HL7")
            sent = time.monotonic()
            send_messages(hl7.port, clinical_messages(PATIENT["PatientID"], scanned))
            latest = first | _wait_for(received, 2)
            say(f"\nA second report came {time.monotonic() - sent:.1f} s later:\n")
            say(_quote(latest[Kind.SR], codes.DCM.Summary, REPLACES, SCORES))
            _save(latest, out, say)
            if config.console:
                _stay(config, config.console, say)


def _stay(config: Config, console: Console, say: Callable[[str], None]) -> None:
    password, stop = secrets.token_urlsafe(12), stop_signal()
    with open_store(config, time.time) as store:
        Accounts(store).add("demo", Role.OPERATOR, password, operator())
    say(
        f"\nThe console is at {console.url}\nLog in as demo, with the password {password}\nCtrl-C ends the demo."
    )
    stop.wait()


def _save(latest: dict[Kind, Dataset], out: Path, say: Callable[[str], None]) -> None:
    for kind, dataset in latest.items():
        dataset.save_as(out / kind.file_name, enforce_file_format=True)
        say(f"{kind.word.capitalize():8}{out / kind.file_name}")
    Image.fromarray(latest[Kind.SUMMARY].pixel_array).save(out / "summary.png")
    say(f"{'Picture':8}{out / 'summary.png'}\n{'CT':8}{out / 'ct'}")


def _wait_for(received: SimpleQueue[Dataset], count: int) -> dict[Kind, Dataset]:
    try:
        objects = [received.get(timeout=PATIENCE_SECONDS) for _ in range(count)]
    except Empty as error:
        raise TryLater("no result came back; the node's log above says why") from error
    return {KINDS[dataset.Modality]: dataset for dataset in objects}


def _quote(report: Dataset, *names: Code) -> str:
    wanted = {name.value for name in names}
    texts = (
        item.TextValue
        for item in report.ContentSequence
        if item.ConceptNameCodeSequence[0].CodeValue in wanted
    )
    lines = (line for text in texts for line in text.splitlines())
    return "".join(f"{textwrap.indent(textwrap.fill(line, 100), '    ')}\n" for line in lines)


def _config(data_dir: Path, pacs: Destination, hl7: Hl7, console: Console | None) -> Config:
    return Config(
        data_dir=data_dir,
        allow_test_material=True,
        listener=Listener(port=free_port(), quiet_seconds=0.5, indications=("he",)),
        senders=(Sender(ae_title=TITLE, host=LOOPBACK),),
        destinations=(pacs,),
        clinical=Clinical(settle_seconds=0.5, hl7=hl7),
        console=console,
        segmentation=Segmentation(weights=WEIGHTS),
        limits=Limits(free_disk_gb=0.1),  # a host's /tmp is often small
    )
