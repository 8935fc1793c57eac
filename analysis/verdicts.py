"""What looking at a series' pixels can come to."""

from dataclasses import dataclass

from pydicom import Dataset

from analysis.corrections import Corrections
from analysis.findings import Findings
from analysis.series.files import Series
from analysis.series.scan import Scan
from analysis.volume import Volume


@dataclass(frozen=True)
class Examined:
    series: Series
    digest: str
    scan: Scan
    regions: Volume
    findings: Findings
    corrections: Corrections

    @property
    def header(self) -> Dataset:
        return self.scan.stack.header


@dataclass(frozen=True)
class Damaged:
    """An unenhanced abdominal series from which nothing can be measured."""

    series: Series
    digest: str
    header: Dataset
    reason: str


@dataclass(frozen=True)
class Answered:
    """A series that holds just what an earlier result was made from."""

    series: Series
    findings: Findings
    corrections: Corrections


@dataclass(frozen=True)
class Earlier:
    """What the study's latest result measured."""

    series_uid: str
    digest: str
    findings: Findings
    corrections: str = ""


Verdict = Examined | Damaged | Answered
