"""How far two sets of outlines of one scan differ."""

from dataclasses import dataclass

import numpy as np

from analysis.masks import dice
from analysis.regions.names import Region
from analysis.volume import Volume


@dataclass(frozen=True)
class Agreement:
    region: Region
    first_ml: float
    second_ml: float
    dice: float


def compare_regions(first: Volume, second: Volume) -> list[Agreement]:
    """One row for each region that either region map holds."""
    rows = []
    for region in Region:
        masks = first.array == region.number, second.array == region.number
        first_ml, second_ml = (int(np.count_nonzero(mask)) * first.voxel_ml for mask in masks)
        if first_ml or second_ml:
            rows.append(Agreement(region, first_ml, second_ml, dice(*masks)))
    return rows
