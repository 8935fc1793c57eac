"""What the result objects take from the study: from its images, or from the version before."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image
from pydicom import Dataset

from analysis.errors import TryLater
from analysis.series.files import Series, is_image, read_instance
from analysis.verdicts import Examined
from dicom_node.results.result import ORGANS, Result
from dicom_node.results.views import overlay_panel, overlay_strip
from dicom_node.results.written import VIEWS_FILE, Kind

# An image's class, UID and series.
Reference = tuple[str, str, str]


@dataclass(frozen=True)
class Source:
    """By each examination's name: `views` are its overlays for the summary, and `examined` is there if it is new."""

    header: Dataset
    images: list[Reference]
    views: Mapping[str, Image.Image] = field(default_factory=dict)
    examined: Mapping[str, Examined] = field(default_factory=dict)

    @classmethod
    def bare(cls, series: Series) -> "Source":
        """For a result that measures nothing anew."""
        images = (one.header for one in series.instances if is_image(one.header))
        return cls(next(images, series.header), _references([series]))

    @classmethod
    def of(cls, examined: Mapping[str, Examined]) -> "Source":
        series = [
            s for one in examined.values() for s in (one.series, *(phase.series for phase in one.phases))
        ]
        views = {
            name: (overlay_panel if name == ORGANS else overlay_strip)(one.shown, one.regions)
            for name, one in examined.items()
        }
        return cls(next(iter(examined.values())).header, _references(series), views, examined)

    @classmethod
    def stored(cls, folder: Path, result: Result) -> "Source":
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
        paths = {exam.name: folder / exam.file(VIEWS_FILE) for exam in result.exams}
        views = {
            name: Image.open(io.BytesIO(path.read_bytes())) for name, path in paths.items() if path.exists()
        }
        return cls(report.header, images, views)

    def with_stored(self, folder: Path, result: Result) -> "Source":
        """With what `result` keeps of the version in `folder`."""
        old = Source.stored(folder, result)
        kept = {name: picture for name, picture in old.views.items() if name not in self.examined}
        images = list(dict.fromkeys([*old.images, *self.images * bool(self.examined)]))
        return replace(self, images=images, views={**kept, **self.views})


def _references(series: Iterable[Series]) -> list[Reference]:
    headers = (one.header for whole in series for one in whole.instances)
    images = (h for h in headers if is_image(h))
    return list(dict.fromkeys((h.SOPClassUID, h.SOPInstanceUID, h.SeriesInstanceUID) for h in images))
