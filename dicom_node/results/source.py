"""What the result objects take from the study: from its images, or from the version before."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from pydicom import Dataset

from analysis.errors import TryLater
from analysis.series.files import CT_CLASSES, read_instance
from analysis.verdicts import Damaged, Examined
from dicom_node.results.views import overlay_panel
from dicom_node.results.written import VIEWS_FILE, Kind


@dataclass(frozen=True)
class Source:
    """`images` gives each image's class, UID and series. `views` is the summary's panel of overlays."""

    header: Dataset
    images: list[tuple[str, str, str]]
    views: Image.Image | None = None
    examined: Examined | None = None

    @classmethod
    def of(cls, chosen: Examined | Damaged) -> "Source":
        headers = [
            one.header for one in chosen.series.instances if one.header.get("SOPClassUID") in CT_CLASSES
        ]
        images = [(h.SOPClassUID, h.SOPInstanceUID, h.SeriesInstanceUID) for h in headers or [chosen.header]]
        if isinstance(chosen, Damaged):
            return cls(chosen.header, images)
        return cls(chosen.header, images, overlay_panel(chosen.scan.volume, chosen.regions), chosen)

    @classmethod
    def stored(cls, folder: Path) -> "Source":
        report = read_instance(folder / Kind.SR.file_name)
        if report is None:
            raise TryLater("the stored report cannot be read")
        evidence = ("CurrentRequestedProcedureEvidenceSequence", "PertinentOtherEvidenceSequence")
        images = [
            (item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID, series.SeriesInstanceUID)
            for keyword in evidence
            for study in report.header.get(keyword, [])
            for series in study.ReferencedSeriesSequence
            for item in series.ReferencedSOPSequence
            if item.ReferencedSOPClassUID != Kind.SEG.sop_class
        ]
        if not (folder / VIEWS_FILE).exists():
            return cls(report.header, images)
        with Image.open(folder / VIEWS_FILE) as views:
            return cls(report.header, images, views.copy())
