"""Handing studies to the node by hand: from a folder or a CD, or from the PACS by accession number."""

import tempfile
from contextlib import suppress
from pathlib import Path

from analysis.disk import DRAFT_PREFIX, make_folder
from analysis.errors import Declined, SetupError
from analysis.scan_kinds import Modality
from analysis.series.files import is_scan, read_instance
from dicom_node.cohort.pull import ANY_WAY, pull_study
from dicom_node.intake.reception import Reception
from dicom_node.intake.source import Source
from dicom_node.network.retrieve import NoSeries
from dicom_node.store.store import Store


def submit_folder(store: Store, folder: Path, indications: tuple[str, ...], actor: str) -> list[int]:
    """Queue every CT or MR study under `folder`, and return the jobs. A DICOMDIR stands for its folder."""
    folder = folder.parent if folder.name.upper() == "DICOMDIR" else folder
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder")
    # Only the paths are kept, since a disc can hold many thousands of headers.
    instances = filter(None, map(read_instance, sorted(folder.rglob("*"))))
    images = {i.path: i.header.get("PatientID") for i in instances if is_scan(i.header)}
    if not images:
        raise Declined(f"{folder} holds no CT or MR images")
    if indications and len(set(images.values())) > 1:
        raise Declined(f"{folder} holds several patients; --indication is about one")
    most = store.config.limits.instance_mb
    if any(path.stat().st_size > most * 2**20 for path in images):
        raise Declined(f"a file is larger than {most} MB (limits.instance_mb)")
    reception, source = Reception(store), Source(actor, lambda: True, indications, "the operator")
    try:
        for path in images:
            reception.receive(path.read_bytes(), source)
    finally:
        jobs = reception.queue_ready(by_hand=True)
    return jobs


def submit_accession(store: Store, accession: str, indications: tuple[str, ...], actor: str) -> list[int]:
    """Queue the study's CT, or its MR if it has no CT."""
    spool = store.folder.images(0).parent
    make_folder(spool)
    with tempfile.TemporaryDirectory(dir=spool, prefix=DRAFT_PREFIX) as scratch:
        for modality in Modality:
            with suppress(NoSeries):
                pull_study(("AccessionNumber", accession), store.config, ANY_WAY, Path(scratch), modality)
                return submit_folder(store, Path(scratch), indications, actor)
    raise Declined("the study has no CT or MR series")
