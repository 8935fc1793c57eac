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
UNITS_PER_YEAR = {"Y": 1, "M": 12, "W": 52.18, "D": 365.25}


def describe_acquisition(stack: Stack) -> Acquisition:
    frame = stack.frames[0]
    kernel = frame_value(stack.header, frame.number, "CTReconstructionSequence", "ConvolutionKernel")
    kvp = None
    with suppress(TypeError, ValueError):
        kvp = float(frame_value(stack.header, frame.number, "CTXRayDetailsSequence", "KVP"))
    return Acquisition(
        age=age_in_years(stack.header),
        slice_mm=stack.slice_mm,
        kvp=kvp if kvp and 0 < kvp < 1000 else None,
        kernel=kernel if kernel is None or isinstance(kernel, str) else str(kernel[0]),
        phantom=is_phantom(stack.header),
    )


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
    born, scanned = read_date(header, "PatientBirthDate"), read_date(header, "StudyDate")
    if born and scanned and born <= scanned:
        ages.append(scanned.year - born.year - ((scanned.month, scanned.day) < (born.month, born.day)))
    return min(ages, default=None)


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
