"""The demo from start to end."""

import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue

from PIL import Image
from pydicom import Dataset
from pydicom.sr.codedict import codes

from analysis.errors import TryLater
from analysis.phantom.dicom import as_dicom, save_series
from analysis.phantom.scan import make_phantom
from dicom_node.clock import local_time
from dicom_node.config import Config, Destination, Listener, Peer, Segmentation, Sender
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.demo.pacs import LOOPBACK, TITLE, free_port, route, small_pacs
from dicom_node.logs import start_logging
from dicom_node.results.written import Kind
from dicom_node.service.node import running
from dicom_node.store.folders import DataFolder
from dicom_node.store.shelf import Shelf
from models.bundle import Bundle

# The demo's networks and model were fitted on other seeds.
SEED, SEVERITY = 2027, 0.7
PATIENCE_SECONDS = 300
KINDS = {"SEG": Kind.SEG, "SR": Kind.SR, "OT": Kind.SUMMARY}


def run_demo(out: Path, say: Callable[[str], None]) -> None:
    started = time.monotonic()
    start_logging(logging.INFO, logging.Formatter("    node: %(message)s"))
    say("1/4 Generating an abdominal CT phantom")
    files = save_series(as_dicom(make_phantom(SEED, SEVERITY).image, local_time(time.time())), out / "ct")

    received: SimpleQueue[Dataset] = SimpleQueue()
    with tempfile.TemporaryDirectory(prefix="hepanode-") as data_dir, small_pacs(received) as pacs:
        say("2/4 Starting a small PACS and the node on loopback")
        config = _config(Path(data_dir), pacs)
        Shelf(DataFolder(config.data_dir).models).activate(Bundle.open(MODEL))
        with running(config, time.time):
            say(f"3/4 Routing {len(files)} images to the node")
            route(
                files,
                Peer(ae_title=config.listener.ae_title, host=LOOPBACK, port=config.listener.port),
            )
            say("4/4 Waiting for the results (a first run also compiles the radiomics code)")
            try:
                objects = [received.get(timeout=PATIENCE_SECONDS) for _ in KINDS]
            except Empty as error:
                raise TryLater("no result came back; the node's log above says why") from error

    by_kind = {KINDS[dataset.Modality]: dataset for dataset in objects}
    say(f"\nThe report that the PACS received, after {time.monotonic() - started:.0f} s, opens:\n")
    for item in by_kind[Kind.SR].ContentSequence:
        if item.ConceptNameCodeSequence[0].CodeValue == codes.DCM.Summary.value:
            say(f"    {item.TextValue}\n")
    for kind, dataset in by_kind.items():
        dataset.save_as(out / kind.file_name, enforce_file_format=True)
        say(f"{kind.word.capitalize():8}{out / kind.file_name}")
    Image.fromarray(by_kind[Kind.SUMMARY].pixel_array).save(out / "summary.png")
    say(f"{'Picture':8}{out / 'summary.png'}\n{'CT':8}{out / 'ct'}")


def _config(data_dir: Path, pacs: Destination) -> Config:
    return Config(
        data_dir=data_dir,
        allow_test_material=True,
        listener=Listener(port=free_port(), quiet_seconds=0.5, indications=("he",)),
        senders=(Sender(ae_title=TITLE, host=LOOPBACK),),
        destinations=(pacs,),
        segmentation=Segmentation(weights=WEIGHTS),
    )
