"""What decides the values of features, and which code computes them."""

from enum import StrEnum

from pydantic import Field

from analysis.plain import Plain


class Engine(StrEnum):
    FAST = "fast"
    PYRADIOMICS = "pyradiomics"


class Settings(Plain):
    """`bin_width` is in pixel units. `spacing` is the isotropic millimetres to resample to, if any."""

    bin_width: float = Field(default=25.0, gt=0, le=1e9)
    spacing: float | None = Field(default=None, gt=0)
