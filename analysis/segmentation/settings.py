"""The choices that a user has over how the networks are run."""

from enum import StrEnum


class EngineName(StrEnum):
    FAST = "fast"
    TOTALSEGMENTATOR = "totalsegmentator"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
