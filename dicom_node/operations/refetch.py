"""Fetching a study's images from the PACS back into the spool."""

import tempfile
from pathlib import Path

from analysis.disk import DRAFT_PREFIX
from analysis.errors import Unavailable
from analysis.scan_kinds import Modality
from dicom_node.cohort.pull import ANY_WAY, pull_study
from dicom_node.results.result import Result
from dicom_node.store.store import Store
from models.recipes import RECIPES


def fetch_again(store: Store, job: int, result: Result) -> None:
    if store.low_on_disk:
        raise Unavailable("the node's disk is low")
    name = result.exams[0].name
    modality = RECIPES[name].protocol.modality if name in RECIPES else Modality.CT
    spool = store.folder.images(job)
    with tempfile.TemporaryDirectory(dir=spool.parent, prefix=DRAFT_PREFIX) as scratch:
        pull_study(("StudyInstanceUID", result.study_uid), store.config, ANY_WAY, Path(scratch), modality)
        for image in Path(scratch).glob("*/*.dcm"):  # named as the spool names them
            image.replace(spool / image.name)
