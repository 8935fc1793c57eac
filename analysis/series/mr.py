"""Telling the T1-weighted 3D gradient-echo images of a dynamic liver study from the rest of an MR study."""

import re
from contextlib import suppress

from analysis.errors import Irrelevant
from analysis.series.frames import Frame

LONGEST_REPETITION_MS = 20.0
LONGEST_ECHO_MS = 8.0
# Balanced sequences are as fast, but use larger angles and are not T1-weighted.
LARGEST_FLIP_DEGREES = 40.0
IN_OR_OPPOSED = "it is an in-phase or opposed-phase image, not a water image"

# What an image is, and the words that say so in its Image Type and in its description.
OTHER_KINDS = (
    ("it is a localizer", "LOCALIZER", "LOCALI[SZ]ER|SCOUT|SURVEY"),
    ("it is a subtraction", "SUB|SUBTRACT[A-Z]*", "SUB|SUBTR[A-Z]*"),
    ("it is a projection", "MIP|MINIP|PROJECTION|PJN|MAX IP|MIN IP|MAXIMUM", "MIP|MINIP|PJN"),
    (
        "it is a computed map",
        "MAP|[A-Z12]+MAP|E?ADC|FF|FRAC|FRACTION|R2|T2 STAR|QUANTITY",
        "MAP|[TRB][012](STAR|S)?MAP|E?ADC|FF|PDFF|FAT ?FRAC[A-Z]*|R2(STAR|S)?",
    ),
    ("it is a diffusion image", "DIFFUSION|TRACEW", "DWI|DIFF|DIFFUSION"),
    ("it is a reformatted image", "MPR|REFORMATTED", "MPR"),
    ("it is not a magnitude image", "P|R|I|(?<!IN )(?<!OPP )(?<!OUT )(?<!OF )PHASE|REAL|IMAGINARY", "PHA$"),
)
DIXON_KINDS = (
    (
        IN_OR_OPPOSED,
        "IP|OP|(IN|OPP|OUT|OUT OF) ?PHASE",
        "(IN|OPP|OPPOSED|OUT|OUT OF) ?PHASE|(IN|OPP|IP|OOP)$|IN OUT",
    ),
    ("it is a fat image, not a water image", "F|FAT", "F$|^FAT(?! ?(SAT|SUP))|FAT$|FAT ONLY"),
)
WATER = "W|WATER"


def dynamic_frames(frames: list[Frame], *, allow_derived: bool) -> list[Frame]:
    """The frames that suit, since one series may hold a whole Dixon set. Raises Declined if none does."""
    faults = [_kind_fault(frame, allow_derived) or _sequence_fault(frame) for frame in frames]
    suitable = [frame for frame, fault in zip(frames, faults, strict=True) if fault is None]
    if not suitable:
        raise Irrelevant(faults[len(faults) // 2])
    if len({round(_echo_ms(frame), 1) for frame in suitable}) > 1:
        raise Irrelevant("it holds several echoes, as an in-phase and opposed-phase pair does")
    return suitable


def _kind_fault(frame: Frame, allow_derived: bool) -> str | None:
    kind = _words(frame, "MRImageFrameTypeSequence", "FrameType") or _words(frame, "", "ImageType")
    kind += " " + _words(frame, "MRImageFrameTypeSequence", "ComplexImageComponent")
    description = _words(frame, "", "SeriesDescription")
    # A Dixon set often has one description that names all its images, so the type has the last word.
    water = _holds(kind, WATER)
    for fault, in_kind, in_description in OTHER_KINDS if water else OTHER_KINDS + DIXON_KINDS:
        if _holds(kind, in_kind) or _holds(description, in_description):
            return fault
    if kind.startswith("DERIVED") and not (water or _holds(description, "W$|WATER") or allow_derived):
        return "it is a derived image, not an original scan"
    return None


def _sequence_fault(frame: Frame) -> str | None:
    contrast = _words(frame, "MRImageFrameTypeSequence", "AcquisitionContrast")
    sequence = _words(frame, "", "ScanningSequence") or _words(frame, "", "EchoPulseSequence")
    if (
        contrast == "DIFFUSION"
        or _holds(sequence, "EP")
        or _words(frame, "", "EchoPlanarPulseSequence") == "YES"
    ):
        return "it is a diffusion or other echo-planar image"
    if _holds(contrast, "T2") or _echo_ms(frame) > LONGEST_ECHO_MS:
        return "it is T2-weighted, not T1-weighted"
    # GE files some of its product sequences under research mode.
    if not _holds(sequence, "GR|GRADIENT|RM"):
        return "it is not a gradient-echo sequence"
    if _words(frame, "", "MRAcquisitionType") != "3D":
        return "it is not a 3D acquisition"
    timing = "MRTimingAndRelatedParametersSequence"
    if _number(frame, timing, "RepetitionTime") > LONGEST_REPETITION_MS:
        return "its repetition time is too long for a dynamic series"
    if _number(frame, timing, "FlipAngle") > LARGEST_FLIP_DEGREES:
        return "its flip angle is that of a balanced sequence, which is not T1-weighted"
    return None


def _echo_ms(frame: Frame) -> float:
    return _number(frame, "MREchoSequence", "EffectiveEchoTime") or _number(frame, "", "EchoTime")


def _number(frame: Frame, macro: str, keyword: str) -> float:
    """Zero where it is unknown, which rules nothing out."""
    with suppress(TypeError, ValueError):
        return float(frame.value(macro, keyword))
    return 0.0


def _words(frame: Frame, macro: str, keyword: str) -> str:
    value = frame.value(macro, keyword) or ""
    return " ".join(re.findall("[A-Z0-9]+", (value if isinstance(value, str) else " ".join(value)).upper()))


def _holds(words: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", words))
