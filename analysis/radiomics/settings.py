"""What decides the values of features, and which code computes them."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field


class Engine(StrEnum):
    FAST = "fast"
    PYRADIOMICS = "pyradiomics"


class Settings(BaseModel):
    """`bin_width` is in pixel units. `spacing` is the isotropic millimetres to resample to, if any."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    bin_width: float = Field(default=25.0, gt=0)
    spacing: float | None = Field(default=None, gt=0)
