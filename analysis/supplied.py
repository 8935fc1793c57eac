"""Masks that the operator supplies in place of the networks': a DICOM SEG or a label image."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.misc import is_dicom

from analysis.errors import Declined
from analysis.findings import Origin
from analysis.images import origin_from_note, place_on, read_labels
from analysis.organs import SNOMED, Organ
from analysis.regions.derive import AS_SEGMENTED, NEAR_LIVER, Outlines, derive_regions
from analysis.regions.islands import drop_islands
from analysis.regions.names import Region
from analysis.seg_files import check_drawn_on, read_segments, segment_name
from analysis.segmentation.engine import Engine
from analysis.series.files import text
from analysis.volume import Volume

# A segment that is already a finished region has this added to the region's number, past all class ids.
AS_REGION = 1000
FINISHED = (*NEAR_LIVER.values(), Region.ESOPHAGOGASTRIC_JUNCTION)


@dataclass(frozen=True)
class SuppliedMasks:
    """`engine`, if given, finds the aorta for the contrast check where the masks have none."""

    labels: Volume
    origin: Origin
    seg: Dataset | None = None
    engine: Engine | None = None

    @classmethod
    def read(cls, path: Path) -> "SuppliedMasks":
        if path.is_file() and is_dicom(path):
            labels, seg = read_segments(path, _label_value, str(path))
            return cls(labels, origin_from_note(text(seg, "ContentDescription")), seg)
        labels, origin = read_labels(path)
        return cls(labels.with_array(np.where(labels.array <= max(Organ), labels.array, 0)), origin)

    @property
    def has_aorta(self) -> bool:
        return bool((self.labels.array == Organ.AORTA.value).any())

    def check_applies(self, header: Dataset) -> None:
        """A SEG says whose it is and what it was drawn on. A label image has only its grid to go by."""
        if self.seg is not None:
            check_drawn_on(self.seg, header)

    def outline(self, image: Volume) -> Outlines:
        placed = place_on(self.labels, image).array
        organs = np.where(placed < AS_REGION, placed, 0).astype(np.uint8)
        if self.engine is not None:
            rough = self.engine.predict(self.engine.weights.task.scout, image)
            organs[(rough == Organ.AORTA.value) & (placed == 0)] = Organ.AORTA
        outlines = derive_regions(drop_islands(image.with_array(organs)))
        finished = placed > AS_REGION
        outlines.regions.array[finished] = placed[finished] - AS_REGION
        if not (outlines.regions.array == Region.LIVER.number).any():
            raise Declined(
                f"the masks hold no liver (class {Organ.LIVER.value} of TotalSegmentator's `total`)"
            )
        return outlines

    def glance(self, image: Volume) -> None:
        """Whoever supplies masks has already said that this is the series to analyse."""


def _label_value(segment: Dataset) -> int:
    name = segment_name(segment)
    for region in FINISHED:
        if name == region.words:
            return AS_REGION + region.number
    code = text(segment.SegmentedPropertyTypeCodeSequence[0], "CodeValue")
    by_name = {region.words: organ for organ, region in AS_SEGMENTED.items()}
    by_name |= {organ.name.lower().replace("_", " "): organ for organ in Organ}
    by_code = {value: organ for organ, (value, _) in SNOMED.items()}
    return by_name.get(name) or by_code.get(code) or 0
