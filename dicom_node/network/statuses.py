"""The answers that the listener gives."""

from enum import Enum, IntEnum


class Status(IntEnum):
    """Of a C-STORE: PS3.4 table B.2-1, and PS3.7 annex C."""

    SUCCESS = 0x0000
    CLASS_NOT_SUPPORTED = 0x0122
    OUT_OF_RESOURCES = 0xA700
    CANNOT_UNDERSTAND = 0xC000


class Rejection(Enum):
    """Result, source and reason of an A-ASSOCIATE-RJ: PS3.8 table 9-21."""

    NO_REASON = 1, 1, 1
    UNKNOWN_CALLING_AE = 1, 1, 3
    UNKNOWN_CALLED_AE = 1, 1, 7
    BUSY = 2, 3, 2
