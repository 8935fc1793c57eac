"""What headers say about the patient's age and how the scan was made."""

import re
from contextlib import suppress
from datetime import date

from pydicom import Dataset

from analysis.findings import Acquisition
from analysis.series.files import text
from analysis.series.frames import Frame, frame_value
from analysis.series.stack import Stack

PHANTOM_MODEL_NAME = "Hepanode phantom"
NO_AGENT = re.compile(r"(NO|NONE|NIL|N/?A|0+|-+|NATIVE?|NO CONTRAST|WITHOUT|NON.?CONTRAST|UNENHANCED)?")
BY_GUT = re.compile(r"\b(ORAL|PO|RECTAL|BARIUM|GASTROGRAFIN|WATER)\b")
BY_VEIN = re.compile(r"\b(IV|I\.V|INTRAVENOUS)\b")
# Lung and bone kernels: GE and Canon by name, Siemens from sharpness 60, Philips by letter.
SHARP_KERNEL = re.compile(r"LUNG|BONE|EDGE|SHARP|^[BIH][A-Z]?[6-9]\d|^FC[358]\d|^(Y[A-D]|[DEL])$")
UNITS_PER_YEAR = {"Y": 1, "M": 12, "W": 52.18, "D": 365.25}


def describe_acquisition(stack: Stack) -> Acquisition:
    frame = stack.frames[0]
    kernel = kernel_name(frame)
    kvp = None
    with suppress(TypeError, ValueError):
        kvp = float(frame_value(stack.header, frame.number, "CTXRayDetailsSequence", "KVP"))
    return Acquisition(
        age=age_in_years(stack.header),
        slice_mm=stack.slice_mm,
        kvp=kvp if kvp and 0 < kvp < 1000 else None,
        kernel=kernel,
        sharp_kernel=is_sharp(kernel) if kernel else None,
        phantom=is_phantom(stack.header),
    )


def kernel_name(frame: Frame) -> str | None:
    kernel = frame_value(frame.instance.header, frame.number, "CTReconstructionSequence", "ConvolutionKernel")
    return (kernel if isinstance(kernel, str) else str(kernel[0])) if kernel else None


def is_sharp(kernel: str) -> bool:
    return bool(SHARP_KERNEL.search(kernel.upper()))


def is_phantom(header: Dataset) -> bool:
    return text(header, "ManufacturerModelName") == PHANTOM_MODEL_NAME


def read_date(header: Dataset, keyword: str) -> date | None:
    """None for an absent date and for placeholders such as 00000000."""
    try:
        return date.fromisoformat(text(header, keyword).replace(".", ""))
    except ValueError:
        return None


def age_in_years(header: Dataset) -> int | None:
    """Where the stated age and the birth date disagree, the lower one, so that no child passes as adult."""
    ages = []
    if stated := re.fullmatch(r"(\d{1,3}) ?([YMWD]?)", text(header, "PatientAge").upper()):
        ages.append(int(int(stated[1]) / UNITS_PER_YEAR[stated[2] or "Y"]))
    born = read_date(header, "PatientBirthDate")
    dates = (read_date(header, f"{level}Date") for level in ("Study", "Series", "Acquisition", "Content"))
    scanned = next(filter(None, dates), date.today())
    if born and born <= scanned:
        ages.append(years_between(born, scanned))
    return min(ages, default=None)


def years_between(born: date, day: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def records_contrast_agent(frame: Frame) -> bool:
    """Whether the header names an agent, other than one given only by mouth or rectum."""
    header = frame.instance.header
    agents = [(text(header, "ContrastBolusAgent"), text(header, "ContrastBolusRoute"))]
    if (
        frame_value(header, frame.number, "ContrastBolusUsageSequence", "ContrastBolusAgentAdministered")
        != "NO"
    ):
        for item in header.get("ContrastBolusAgentSequence") or []:
            routes = item.get("ContrastBolusAdministrationRouteSequence") or []
            agents.append((text(item, "CodeMeaning"), " ".join(text(r, "CodeMeaning") for r in routes)))
    for agent, route in agents:
        words = f"{agent} {route}".upper()
        if not NO_AGENT.fullmatch(agent.upper()) and (BY_VEIN.search(words) or not BY_GUT.search(words)):
            return True
    return False
