"""A digest of all that a result depends on, so that a correction gets a new result and a repeat does not."""

import hashlib

from pydicom import Dataset

from analysis.series.files import patient_key, text
from analysis.volume import Volume

FILING_KEYS = ("SeriesInstanceUID", "AccessionNumber", "StudyDate", "PatientSex")


def digest_of(header: Dataset, facts: str, volume: Volume | None = None) -> str:
    digest = hashlib.sha256(
        repr([patient_key(header), facts, *(text(header, k) for k in FILING_KEYS)]).encode()
    )
    if volume is not None:
        digest.update(repr([volume.array.shape, volume.affine.round(3).tolist()]).encode())
        digest.update(volume.array.data)
    return digest.hexdigest()
