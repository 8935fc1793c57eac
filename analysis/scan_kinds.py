"""The kinds of scan, and the phases of a study with contrast."""

from enum import StrEnum


class Modality(StrEnum):
    CT = "CT"
    MR = "MR"


class Phase(StrEnum):
    """In the order in which they are scanned."""

    UNENHANCED = "unenhanced"
    ARTERIAL = "arterial"
    PORTAL = "portal"
    DELAYED = "delayed"
