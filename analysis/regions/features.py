"""Radiomic features of regions, named `REGION.NAME`."""

import math
from collections.abc import Iterable

import numpy as np

from analysis.findings import Method
from analysis.radiomics.extract import extract
from analysis.radiomics.settings import Engine
from analysis.regions.names import Region
from analysis.volume import Volume

GAS_BELOW_HU = -200


def region_features(
    image: Volume, regions: Volume, names: Iterable[str], method: Method, engine: Engine
) -> dict[str, float]:
    """Compute the named features and no others. Those of an empty region are left out."""
    wanted: dict[Region, list[str]] = {}
    for name in names:
        region, feature = name.split(".", 1)
        wanted.setdefault(Region(region), []).append(feature)
    if method.without_gas:
        regions = regions.with_array(np.where(image.array < GAS_BELOW_HU, 0, regions.array))
    by_number = {region.number: features for region, features in wanted.items()}
    values = extract(image, regions, by_number, method.settings, engine)
    return {
        f"{region}.{feature}": value
        for region in wanted
        for feature, value in values[region.number].items()
        if math.isfinite(value)
    }
