"""The few header values that reception needs of each object."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

from pydicom import Dataset, dcmread
from pydicom.dataelem import RawDataElement
from pydicom.filereader import data_element_generator
from pydicom.tag import Tag

from analysis.series.files import DAMAGE, declining, is_scan, text
from dicom_node.store.studies import StudyKey

STUDY_KEYWORDS = "StudyInstanceUID PatientID IssuerOfPatientID AccessionNumber StudyDate".split()
SOP_UID, SERIES_UID = Tag("SOPInstanceUID"), Tag("SeriesInstanceUID")
TAGS = [SOP_UID, SERIES_UID, *map(Tag, ("SpecificCharacterSet", "Modality", *STUDY_KEYWORDS))]
LAST_TAG = int(max(TAGS))
# After the preamble, the prefix and the element that holds the length of the file meta group.
META_START = 144


class Label(NamedTuple):
    sop_uid: str
    series_uid: str
    study: StudyKey
    is_scan: bool


def read_label(content: bytes) -> Label:
    """The images of a series differ in their own UID alone, so the rest is decoded once."""
    with declining("its header cannot be read"):
        found = _undecoded(content)
        if not (SERIES_UID in found and (own := found.pop(SOP_UID, None)) and own.value):
            return _label(dcmread(BytesIO(content), stop_before_pixels=True, specific_tags=[*TAGS]))
        return _shared(tuple(found.values()))._replace(sop_uid=own.value.decode("latin-1").strip("\0 "))


def _undecoded(content: bytes) -> dict[int, RawDataElement]:
    """Lacks the UIDs unless the header is plain little-endian."""
    start = META_START + int.from_bytes(content[META_START - 4 : META_START], "little")
    vr_or_length = content[start + 4 : start + 6]
    stream, implicit = BytesIO(content), not (vr_or_length.isalpha() and vr_or_length.isupper())
    stream.seek(start)
    with suppress(*DAMAGE, OSError):
        elements = data_element_generator(
            stream, implicit, True, lambda tag, *_: int(tag) > LAST_TAG, specific_tags=[*TAGS]
        )
        return {one.tag: one._replace(value_tell=0) for one in elements if isinstance(one, RawDataElement)}
    return {}


@lru_cache
def _shared(elements: tuple[RawDataElement, ...]) -> Label:
    return _label(Dataset({one.tag: one for one in elements}))


def _label(header: Dataset) -> Label:
    study = StudyKey(*(text(header, keyword) for keyword in STUDY_KEYWORDS))
    return Label(text(header, "SOPInstanceUID"), text(header, "SeriesInstanceUID"), study, is_scan(header))
