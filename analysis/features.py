"""Radiomic features of regions, named `REGION.NAME`."""

import math
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from analysis.errors import Declined
from analysis.findings import Method
from analysis.radiomics.extract import extract
from analysis.radiomics.settings import Engine
from analysis.regions.names import Region
from analysis.verdicts import Examined
from analysis.volume import Volume

GAS_BELOW_HU = -200


def examined_features(
    examined: Examined, regions: Volume, names: Iterable[str], method: Method, engine: Engine
) -> dict[str, float]:
    """`regions` lie on the examined scan. Each other phase is measured on its own pixels, under the moved regions."""
    if len(examined.phases) < 2:
        return region_features(examined.scan.volume, regions, names, method, engine)
    features, names = dict[str, float](), list(names)
    for one in examined.phases:
        full = {name.replace(f".{one.phase}.", "."): name for name in names if f".{one.phase}." in name}
        if full:
            found = region_features(one.image, one.place(regions), full, method, engine)
            features |= {full[name]: value for name, value in found.items()}
    return features


def region_features(
    image: Volume, regions: Volume, names: Iterable[str], method: Method, engine: Engine
) -> dict[str, float]:
    """Compute the named features and no others. Those that cannot be had are left out."""
    wanted: dict[Region, list[str]] = {}
    for name in names:
        region, feature = name.split(".", 1)
        wanted.setdefault(Region(region), []).append(feature)
    if method.without_gas:
        regions = regions.with_array(np.where(image.array < GAS_BELOW_HU, 0, regions.array))

    def measure(chosen: Iterable[Region]) -> dict[str, float]:
        values = extract(
            image, regions, {region.number: wanted[region] for region in chosen}, method.settings, engine
        )
        named = ((f"{r}.{name}", value) for r in chosen for name, value in values[r.number].items())
        return {name: value for name, value in named if math.isfinite(value)}

    with suppress(Declined):
        return measure(wanted)
    # Metal can give one region more grey levels than the limit; the others still count.
    features: dict[str, float] = {}
    for one in wanted:
        with suppress(Declined):
            features |= measure([one])
    return features
