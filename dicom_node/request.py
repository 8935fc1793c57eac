"""What goes into the analysis of one study and what comes out. Both cross to the worker process."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dicom_node.results.result import Result, SeriesNote
from dicom_node.results.written import Written
from models.bundle import Bundle


@dataclass(frozen=True)
class Request:
    """`indications` maps a recipe to who confirmed that the patient is one that it is for."""

    images: Path
    out: Path
    models: tuple[Bundle, ...]
    indications: Mapping[str, str]
    previous: Result | None = None
    patient_id: str | None = None

    @property
    def version(self) -> int:
        return self.previous.version + 1 if self.previous else 1


@dataclass(frozen=True)
class Outcome:
    """With neither a `result` nor a reason in `declined`, the previous result still stands."""

    series: tuple[SeriesNote, ...] = ()
    result: Result | None = None
    written: tuple[Written, ...] = ()
    declined: str | None = None
