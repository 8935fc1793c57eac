"""What an engine is asked to do for one label."""

from dataclasses import dataclass

from analysis.radiomics.grid import Grid
from analysis.radiomics.names import Plan
from analysis.volume import Array, Box


@dataclass(frozen=True)
class Request:
    """`inside` marks the label's voxels within its bounding `box`. `grid` is None unless it is resampled."""

    label: int
    box: Box
    inside: Array
    grid: Grid | None
    plan: Plan
