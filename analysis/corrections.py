"""Outlines that a person has corrected, and sent back into the study as a DICOM SEG."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread

from analysis.errors import Declined
from analysis.images import ORIGIN_NOTE, place_on, read_labels
from analysis.organs import Neighbour, Organ
from analysis.protocol import UNENHANCED_ABDOMEN, Protocol
from analysis.regions.derive import NEAR_LIVER
from analysis.regions.measure import measure_regions
from analysis.regions.names import Region
from analysis.seg_files import check_drawn_on, is_drawn_on, read_segments, segment_name
from analysis.series.files import Instance, declining, read_instance, text
from analysis.series.scan import Scan
from analysis.volume import Array, Volume

BY_NAME = {region.words: region for region in Region}
# In a label image. The last two are Hepanode's own, past TotalSegmentator's classes.
LABEL_IDS = {
    Region.LIVER: Organ.LIVER.value,
    Region.PANCREAS: Neighbour.PANCREAS.value,
    Region.RIGHT_LOBE_SLICE: 201,
    Region.PERIPANCREATIC_REGION: 202,
}
PECULIAR_TO_US = {
    region.words for region in (*NEAR_LIVER.values(), Region.RIGHT_LOBE_SLICE, Region.PERIPANCREATIC_REGION)
}


def pixel_note(seg: Dataset) -> str:
    """Written into each SEG of ours, so that a copy under a new UID does not pass for a correction."""
    unpadded = seg.PixelData[: seg.Rows * seg.Columns * int(seg.NumberOfFrames) // 8]
    return f"As issued: {hashlib.sha256(unpadded).hexdigest()[:32]}"


def corrections_among(instances: Iterable[Instance]) -> list[Instance]:
    """The SEGs with regions under our names that a person has had a hand in, the oldest first."""
    found = {text(one.header, "SOPInstanceUID"): one for one in instances if _is_correction(one)}
    return sorted(found.values(), key=_age)


def _age(one: Instance) -> tuple[str, str, int]:
    return text(one.header, "ContentDate"), text(one.header, "ContentTime"), one.path.stat().st_mtime_ns


def _is_correction(instance: Instance) -> bool:
    header = instance.header
    if text(header, "Modality") != "SEG":
        return False
    try:
        with declining("unreadable"):
            kinds = {segment_name(s): text(s, "SegmentAlgorithmType") for s in header.SegmentSequence}
            if (note := text(header, "ImageComments")) and note == pixel_note(dcmread(instance.path)):
                return False
    except Declined:
        return False
    # A viewer may leave our own AUTOMATIC standing. Another maker's automatic outlines are no correction.
    from_ours = bool(kinds.keys() & PECULIAR_TO_US or ORIGIN_NOTE.search(text(header, "ContentDescription")))
    return any(name in BY_NAME and (from_ours or kind != "AUTOMATIC") for name, kind in kinds.items())


def _source_images(seg: Dataset) -> set[str]:
    listed = (
        one
        for series in seg.get("ReferencedSeriesSequence", [])
        for one in series.get("ReferencedInstanceSequence", [])
    )
    return {text(one, "ReferencedSOPInstanceUID") for one in (*listed, *seg.get("SourceImageSequence", []))}


@dataclass(frozen=True)
class Corrections:
    """One series' corrections on its grid. `refusal` says why the latest that could not be used was not."""

    drawn: Array | None = None
    regions: frozenset[Region] = frozenset()
    files: tuple[Path, ...] = ()
    refusal: str | None = None

    @classmethod
    def of(
        cls, found: Sequence[Instance], scan: Scan, protocol: Protocol = UNENHANCED_ABDOMEN
    ) -> "Corrections":
        """The phases of a study share a frame of reference, and may share a series, so the images decide."""
        whole, header = cls(), scan.stack.header
        own = {text(frame.instance.header, "SOPInstanceUID") for frame in scan.stack.frames}
        for one in (one for one in found if is_drawn_on(one.header, text(header, "SeriesInstanceUID"))):
            if (named := _source_images(one.header)) and named.isdisjoint(own):
                continue
            try:
                part = cls._from_seg(one, header, scan.volume, protocol)
                if part.regions and not (named or one.header.get("ReferencedSeriesSequence")):
                    raise Declined("the file does not say which images it was drawn on")
            except Declined as reason:
                whole = replace(whole, refusal=str(reason))
                continue
            if part.regions:
                drawn = part.drawn if whole.drawn is None else part.laid_over(whole.drawn)
                whole = cls(drawn, whole.regions | part.regions, (*whole.files, one.path))
        return whole

    @classmethod
    def supplied(cls, path: Path, header: Dataset, image: Volume, protocol: Protocol) -> "Corrections":
        """From a SEG or a label image that the operator names. Raises Declined if that cannot be used."""
        seg = read_instance(path)
        found = (
            cls._from_seg(seg, header, image, protocol) if seg else cls._from_labels(path, image, protocol)
        )
        if not found.regions:
            raise Declined(f"the masks hold no {' or '.join(region.words for region in protocol.regions)}")
        return found

    @classmethod
    def _from_labels(cls, path: Path, image: Volume, protocol: Protocol) -> "Corrections":
        labels, _ = read_labels(path)
        numbers = np.zeros(labels.array.shape, np.uint8)
        held = [r for r in protocol.regions if r in LABEL_IDS and (labels.array == LABEL_IDS[r]).any()]
        for region in held:
            numbers[labels.array == LABEL_IDS[region]] = region.number
        return cls._checked(labels.with_array(numbers), held, image, protocol) if held else cls()

    @classmethod
    def _from_seg(cls, seg: Instance, header: Dataset, image: Volume, protocol: Protocol) -> "Corrections":
        # By name and not by code, since a lobe or a tumour can carry the liver's code.
        names = {segment_name(segment) for segment in seg.header.get("SegmentSequence", [])}
        for region in (region for region in protocol.regions if region.words not in names):
            if any(region.words in name for name in names - BY_NAME.keys()):
                raise Declined(f"a segment was renamed; call it just '{region.words.capitalize()}'")
        held = {region.words: region for region in protocol.regions if region.words in names}
        if not held:
            return cls()
        check_drawn_on(seg.header, header)
        if text(seg.header, "FrameOfReferenceUID") != text(header, "FrameOfReferenceUID") != "":
            raise Declined("the masks were drawn on another series")
        numbers = {name: region.number for name, region in held.items()}
        labels, _ = read_segments(seg.path, lambda segment: numbers.get(segment_name(segment), 0), "the file")
        return cls._checked(labels, held.values(), image, protocol)

    @classmethod
    def _checked(
        cls, labels: Volume, held: Iterable[Region], image: Volume, protocol: Protocol
    ) -> "Corrections":
        drawn = place_on(labels, image).array.astype(np.uint8)
        for found in measure_regions(image, image.with_array(drawn), protocol):
            if found.implausible:
                raise Declined(found.implausible)
        return cls(drawn, frozenset(held))

    @property
    def digest(self) -> str:
        if self.drawn is None:
            return ""
        return hashlib.sha256(repr(sorted(self.regions)).encode() + self.drawn.tobytes()).hexdigest()

    def laid_over(self, regions: Array) -> Array:
        """Each region that was listed is replaced, also by nothing. The others keep what was not drawn over."""
        if self.drawn is None:
            return regions
        kept = np.array([0, *(0 if region in self.regions else region.number for region in Region)], np.uint8)
        return np.where(self.drawn > 0, self.drawn, kept[regions])


def changed_regions(before: Array, after: Array) -> tuple[Region, ...]:
    if before is after:
        return ()
    differs = before != after
    numbers = {*np.unique(before[differs]).tolist(), *np.unique(after[differs]).tolist()}
    return tuple(region for region in Region if region.number in numbers)
