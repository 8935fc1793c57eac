"""Reading a DICOM SEG, and checking what it was drawn on."""

import re
from collections.abc import Callable
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import Dataset

from analysis.errors import Declined
from analysis.series.files import declining, text
from analysis.volume import Volume


def check_drawn_on(seg: Dataset, header: Dataset) -> None:
    if any(text(seg, keyword) != text(header, keyword) for keyword in ("PatientID", "StudyInstanceUID")):
        raise Declined("the masks belong to another patient or study")
    if not is_drawn_on(seg, text(header, "SeriesInstanceUID")):
        raise Declined("the masks were drawn on another series")


def is_drawn_on(seg: Dataset, series_uid: str) -> bool:
    named = [text(item, "SeriesInstanceUID") for item in seg.get("ReferencedSeriesSequence", [])]
    return series_uid in named or not named


def read_segments(path: Path, value_of: Callable[[Dataset], int], name: str) -> tuple[Volume, Dataset]:
    """One label image of the segments that `value_of` gives a value. `name` stands for the file in errors."""
    with declining(f"{name} is not a DICOM SEG on a regular grid whose organs do not overlap"):
        seg = hd.seg.segread(path)
        values = {int(item.SegmentNumber): value_of(item) for item in seg.SegmentSequence}
        known = [number for number, value in values.items() if value]
        if not known:
            raise Declined(f"no segment of {name} is named or coded as one of the organs")
        volume = seg.get_volume(segment_numbers=known, combine_segments=True, relabel=True)
    table = np.array([0, *(values[number] for number in known)], np.uint16)
    return Volume(table[volume.array], volume.affine), seg


def segment_name(segment: Dataset) -> str:
    return re.sub(r"[\W_]+", " ", text(segment, "SegmentLabel")).strip().lower()
