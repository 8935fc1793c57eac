"""Outlines that a person has corrected, and sent back into the study as a DICOM SEG."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread

from analysis.errors import Declined
from analysis.images import ORIGIN_NOTE, place_on
from analysis.regions.derive import NEAR_LIVER
from analysis.regions.measure import measure_regions
from analysis.regions.names import Region
from analysis.series.files import Instance, declining, text
from analysis.supplied import check_drawn_on, is_drawn_on, read_segments, segment_name
from analysis.volume import Array, Volume

BY_NAME = {region.words: region for region in Region}
PECULIAR_TO_US = {region.words for region in NEAR_LIVER.values()}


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


@dataclass(frozen=True)
class Corrections:
    """One series' corrections on its grid. `refusal` says why the latest that could not be used was not."""

    drawn: Array | None = None
    regions: frozenset[Region] = frozenset()
    files: tuple[Path, ...] = ()
    refusal: str | None = None

    @classmethod
    def of(cls, found: Sequence[Instance], header: Dataset, image: Volume) -> "Corrections":
        whole = cls()
        for one in (one for one in found if is_drawn_on(one.header, text(header, "SeriesInstanceUID"))):
            try:
                part = cls._read(one, header, image)
            except Declined as reason:
                whole = cls(whole.drawn, whole.regions, whole.files, str(reason))
                continue
            drawn = part.drawn if whole.drawn is None else part.laid_over(whole.drawn)
            whole = cls(drawn, whole.regions | part.regions, (*whole.files, one.path))
        return whole

    @classmethod
    def _read(cls, seg: Instance, header: Dataset, image: Volume) -> "Corrections":
        def number(segment: Dataset) -> int:
            return region.number if (region := BY_NAME.get(segment_name(segment))) else 0

        check_drawn_on(seg.header, header)
        if text(seg.header, "FrameOfReferenceUID") != text(header, "FrameOfReferenceUID") != "":
            raise Declined("the masks were drawn on another series")
        names = [segment_name(segment) for segment in seg.header.SegmentSequence]
        # By name and not by code, since a lobe or a tumour can carry the liver's code.
        for region in Region:
            if region.words not in names and any(
                region.words in name for name in set(names) - BY_NAME.keys()
            ):
                raise Declined(f"a segment was renamed; call it just '{region.words.capitalize()}'")
        labels, _ = read_segments(seg.path, number, "the file")
        drawn = place_on(labels, image).array.astype(np.uint8)
        for found in measure_regions(image, image.with_array(drawn)):
            if found.implausible:
                raise Declined(found.implausible)
        return cls(drawn, frozenset(BY_NAME[name] for name in names if name in BY_NAME))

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
