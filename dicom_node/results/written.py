"""The files of a result, for code that stores and sends them without building them."""

import re
from dataclasses import dataclass
from enum import Enum

RESULT_FILE = "result.json"
# What the node keeps beside a result's objects, for the next version and for the console.
VIEWS_FILE, SLICES_FILE, CORRECTION_FILES = "views.png", "slices.zip", "correction-*.dcm"


class Kind(Enum):
    """The result objects: file name, word, series number, SOP class."""

    SEG = "seg.dcm", "organs", 9001, "1.2.840.10008.5.1.4.1.1.66.4"
    SR = "sr.dcm", "report", 9002, "1.2.840.10008.5.1.4.1.1.88.22"
    SUMMARY = "summary.dcm", "summary", 9003, "1.2.840.10008.5.1.4.1.1.7"
    PDF = "pdf.dcm", "PDF", 9004, "1.2.840.10008.5.1.4.1.1.104.1"
    REJECTION = "rejection.dcm", "rejects", 9005, "1.2.840.10008.5.1.4.1.1.88.59"

    def __init__(self, file_name: str, word: str, series_number: int, sop_class: str) -> None:
        self.file_name, self.word, self.series_number, self.sop_class = (
            file_name,
            word,
            series_number,
            sop_class,
        )


def object_words(file_name: str) -> str:
    """What an object is called in the log and the console."""
    if further := re.fullmatch(r"seg-(.+)\.dcm", file_name):
        return f"{further[1]} outlines"
    return next(kind.word for kind in Kind if kind.file_name == file_name)


@dataclass(frozen=True)
class Written:
    kind: Kind
    file_name: str
    uid: str
    series_uid: str
