"""Judging a series by its headers, before any pixel is read."""

import math
import re
from dataclasses import dataclass

from pydicom import Dataset
from pydicom.uid import JPEGBaseline8Bit, JPEGExtended12Bit

from analysis.errors import Declined, Irrelevant
from analysis.scan_kinds import Modality
from analysis.series.acquisition import is_sharp, kernel_name, records_contrast_agent
from analysis.series.files import CLASSES_OF, Series, declining, text
from analysis.series.frames import Frame, frame_value, series_of
from analysis.series.mr import dynamic_frames
from analysis.series.rules import SeriesRules
from analysis.series.scan import STEEPEST_TILT_DEGREES
from analysis.series.stack import main_frames

UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
ALWAYS_LOSSY = (JPEGBaseline8Bit, JPEGExtended12Bit)
# Images computed from a dual-energy scan, or projections, can look unenhanced and are not.
COMPUTED = re.compile(
    r"(?<![A-Z])(VNC|VUE|VNI|VMI|VIRTUAL[ _-]?(NON|UNENH|NATIV)[A-Z]*|MONO(E|ENERGETIC|CHROMATIC)?|KEV|"
    r"MAT_[A-Z]+|EFF_ATOMIC_NUM|MIP|MINIP)(?![A-Z])"
)


@dataclass(frozen=True)
class Candidate:
    """A series that its headers do not rule out. The lowest `rank` is tried first."""

    series: Series
    frames: list[Frame]
    agent_in_header: bool
    rank: tuple[float, ...]


def screen(series: Series, rules: SeriesRules, modality: Modality = Modality.CT) -> Candidate:
    """Raises Declined with the rule that the series fails."""
    with declining("its headers are unreadable"):
        if not all(text(instance.header, uid) for instance in series.instances for uid in UIDS):
            raise Declined(
                "its study, series or instance UIDs are blank, so no result could be filed with it"
            )
        images = tuple(i for i in series.instances if _is_image_of(modality, i.header))
        if not images:
            wanted = "a CT" if modality is Modality.CT else "an MR"
            raise Irrelevant(
                f"it is not {wanted} image series (modality {text(series.header, 'Modality')[:16]})"
            )
        frames = main_frames(Series(images))
        if modality is Modality.MR:
            frames = dynamic_frames(frames, allow_derived=rules.allow_derived)
            series = series_of(frames)  # without the rest of a Dixon set
        middle = frames[len(frames) // 2]
        header = middle.instance.header
        _check_subject(header, rules)
        if modality is Modality.CT:
            _check_pixel_kind(middle, rules)
        if any(_is_lossy(frame.instance.header) for frame in frames):
            raise Declined("it has been through lossy compression, which changes texture")
        if abs(middle.normal[2]) < math.cos(math.radians(STEEPEST_TILT_DEGREES)):
            raise Irrelevant("it is not axial")
        span = float((frames[-1].position - frames[0].position) @ middle.normal)
        thickness = middle.thickness or span / max(len(frames) - 1, 1)
        if span + thickness < rules.shortest_mm:
            raise Irrelevant(
                f"it covers only {span + thickness:.0f} mm; the least is {rules.shortest_mm:g} mm"
            )
        if thickness > rules.thickest_slice_mm:
            raise Declined(
                f"its slices are {thickness:g} mm thick; the most is {rules.thickest_slice_mm:g} mm"
            )
        agent = records_contrast_agent(middle)
        sharp = is_sharp(kernel_name(middle) or "")
        rank = (agent, sharp, round(abs(math.log(thickness / rules.preferred_slice_mm)), 2), -round(span))
        return Candidate(series, frames, agent, rank)


def _is_image_of(modality: Modality, header: Dataset) -> bool:
    """Both must say so, since the check of the patient and the reading of pixels go by Modality."""
    return header.get("SOPClassUID") in CLASSES_OF[modality] and text(header, "Modality") == modality


def _check_subject(header: Dataset, rules: SeriesRules) -> None:
    part = text(header, "BodyPartExamined").upper()
    if part in {skipped.upper() for skipped in rules.skip_body_parts}:
        raise Irrelevant(f"its body part is {part}, not the abdomen")
    for word in rules.skip_words:
        if re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text(header, "SeriesDescription"), re.I):
            raise Irrelevant(f"its description holds '{word}', which this site skips")


def _check_pixel_kind(frame: Frame, rules: SeriesRules) -> None:
    header = frame.instance.header
    kind = text(header, "ImageType").upper()
    if computed := COMPUTED.search(f"{kind} {text(header, 'SeriesDescription').upper()}"):
        raise Declined(f"it is a computed image ({computed[0]}), not a true unenhanced scan")
    if kind.startswith("DERIVED") and not rules.allow_derived:
        raise Declined("it is a derived image, not an original scan")
    unit = frame_value(header, frame.number, "PixelValueTransformationSequence", "RescaleType")
    if str(unit or "HU").upper() not in ("HU", "US", "HOUNSFIELD UNIT", "HOUNSFIELD UNITS"):
        raise Declined("its pixels are not in Hounsfield units")


def _is_lossy(header: Dataset) -> bool:
    syntax = getattr(header, "file_meta", {}).get("TransferSyntaxUID")
    return text(header, "LossyImageCompression") == "01" or syntax in ALWAYS_LOSSY
