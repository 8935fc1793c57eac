"""What looking at a series' pixels can come to."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from pydicom import Dataset

from analysis.corrections import Corrections
from analysis.findings import Findings
from analysis.scan_kinds import Modality, Phase
from analysis.series.files import Series
from analysis.series.scan import Scan
from analysis.volume import Volume

if TYPE_CHECKING:
    from analysis.phases.registration import Registration


# An MR picture is shown as if its liver had this CT value, and its background that of the window's foot.
SHOWN_LIVER, SHOWN_DARK = 60, -160


@dataclass(frozen=True)
class PhaseImage:
    """`registration` is None for the phase that was outlined. An MR `image` is normalised."""

    phase: Phase
    series: Series
    image: Volume
    registration: "Registration | None"

    def place(self, labels: Volume) -> Volume:
        """From the outlined phase onto this one."""
        return self.registration.labels_on_moving(labels, self.image) if self.registration else labels


@dataclass(frozen=True)
class Examined:
    series: Series
    digest: str
    scan: Scan
    regions: Volume
    findings: Findings
    corrections: Corrections
    phases: tuple[PhaseImage, ...] = ()

    @property
    def header(self) -> Dataset:
        return self.scan.stack.header

    @cached_property
    def shown(self) -> Volume:
        """The scan in a range that a soft-tissue window shows."""
        image = self.scan.volume
        if self.header.get("Modality") != Modality.MR:
            return image
        gain = (SHOWN_LIVER - SHOWN_DARK) / max(float(np.median(image.array[self.regions.array > 0])), 1e-6)
        return image.with_array(image.array * np.float32(gain) + SHOWN_DARK)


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
