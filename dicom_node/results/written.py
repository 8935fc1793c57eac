"""The files of a result, for code that stores and sends them without building them."""

from dataclasses import dataclass
from enum import Enum

RESULT_FILE = "result.json"


class Kind(Enum):
    """The result objects, in the order in which they are sent: file name, word, series number."""

    SEG = "seg.dcm", "organs", 9001
    SR = "sr.dcm", "report", 9002
    SUMMARY = "summary.dcm", "summary", 9003

    def __init__(self, file_name: str, word: str, series_number: int) -> None:
        self.file_name, self.word, self.series_number = file_name, word, series_number


@dataclass(frozen=True)
class Written:
    kind: Kind
    sop_class: str
    uid: str
