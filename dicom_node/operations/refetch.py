"""Fetching a study's CT from the PACS back into the spool."""

import tempfile
from pathlib import Path

from analysis.disk import DRAFT_PREFIX
from analysis.errors import Unavailable
from dicom_node.cohort.pull import ANY_WAY, pull_study
from dicom_node.store.store import Store


def fetch_again(store: Store, job: int, study_uid: str) -> None:
    if store.low_on_disk:
        raise Unavailable("the node's disk is low")
    spool = store.folder.images(job)
    with tempfile.TemporaryDirectory(dir=spool.parent, prefix=DRAFT_PREFIX) as scratch:
        pull_study(("StudyInstanceUID", study_uid), store.config, ANY_WAY, Path(scratch))
        for image in Path(scratch).glob("*/*.dcm"):  # named as the spool names them
            image.replace(spool / image.name)
