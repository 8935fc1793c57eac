"""The default engine. Each image of each region is one task for a pool of threads."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, Future

import numpy as np

from analysis.masks import bounding_box, grow
from analysis.radiomics.checks import check_range
from analysis.radiomics.emphasis import emphasis_features
from analysis.radiomics.firstorder import firstorder_features
from analysis.radiomics.glcm import glcm_features
from analysis.radiomics.grid import MARGIN
from analysis.radiomics.levels import Levels, bin_edges, discretise
from analysis.radiomics.names import ORIGINAL
from analysis.radiomics.neighbours import count_neighbours
from analysis.radiomics.ngtdm import ngtdm_features
from analysis.radiomics.pairs import count_pairs
from analysis.radiomics.region import Region
from analysis.radiomics.request import Request
from analysis.radiomics.resample import Resampler
from analysis.radiomics.settings import Settings
from analysis.radiomics.shape import shape_features
from analysis.radiomics.site import Site
from analysis.radiomics.zones import count_zones
from analysis.threads import thread_pool
from analysis.volume import Volume

Features = dict[str, float]


def measure(image: Volume, requests: Sequence[Request], settings: Settings) -> dict[int, Features]:
    with thread_pool() as pool:
        tasks: dict[int, list[Future[Features]]] = {}
        previous: list[Future[Features]] = []
        for site in _sites(image, requests, settings, pool):
            current = tasks[site.request.label] = list(_submit(site, settings.bin_width, pool))
            # Staying just one region ahead keeps the threads busy and the memory bounded.
            for task in previous:
                task.result()
            previous = current
        return {
            label: {name: value for task in own for name, value in task.result().items()}
            for label, own in tasks.items()
        }


def _sites(image: Volume, requests: Sequence[Request], settings: Settings, pool: Executor) -> Iterator[Site]:
    grids = [request.grid for request in requests if request.grid]
    resampler = Resampler(image, grids, pool) if grids else None
    for request in requests:
        pixels, spacing, box, inside = image.array, image.spacing, request.box, request.inside
        if resampler and request.grid:
            pixels, mask = resampler.resample(request.grid, inside, box)
            if (found := bounding_box(mask)) is None:
                continue
            spacing, box, inside = request.grid.spacing, found, mask[found]
        elif settings.spacing:
            # pyradiomics crops to its margin even when the spacing is already right.
            crop = grow(box, MARGIN, pixels.shape)
            pixels = pixels[crop]
            box = tuple(slice(b.start - c.start, b.stop - c.start) for b, c in zip(box, crop, strict=True))
        yield Site(request, pixels, spacing, box, Region.of(inside))


def _submit(site: Site, bin_width: float, pool: Executor) -> Iterator[Future[Features]]:
    plan = site.request.plan
    if "shape" in plan.get(ORIGINAL, {}):
        yield pool.submit(lambda: _named(ORIGINAL, "shape", shape_features(site.region, site.spacing)))
    # Low-pass images have the most grey levels and take longest, so they must not be left for the end.
    for name in sorted(plan, key=lambda name: name.count("H")):
        if plan[name].keys() - {"shape"} and site.has(name):
            yield pool.submit(_measure_image, site, name, bin_width)


def _measure_image(site: Site, name: str, bin_width: float) -> Features:
    values = site.values(name)
    lowest, highest = values.min(), values.max()
    check_range(float(lowest), float(highest), bin_width, site.request.label, name)
    values = values.astype(np.float64, copy=False)
    levels = discretise(values, bin_edges(lowest, highest, bin_width), site.region)
    wanted = site.request.plan[name]
    features: Features = {}
    if "firstorder" in wanted:
        found = firstorder_features(values, float(lowest), float(highest), levels, site.spacing.prod())
        features |= _named(name, "firstorder", found)
    for family, found in _textures(levels, wanted.keys(), with_mcc="MCC" in wanted.get("glcm", ())):
        features |= _named(name, family, found)
    return features


def _textures(levels: Levels, families: Collection[str], with_mcc: bool) -> Iterator[tuple[str, Features]]:
    if "glcm" in families or "glrlm" in families:
        pairs = count_pairs(levels)
        if "glcm" in families:
            yield "glcm", glcm_features(pairs, with_mcc)
        if "glrlm" in families:
            yield "glrlm", emphasis_features("glrlm", pairs.runs(), levels)
    if "gldm" in families or "ngtdm" in families:
        neighbours = count_neighbours(levels)
        if "gldm" in families:
            yield "gldm", emphasis_features("gldm", neighbours.dependence[None], levels)
        if "ngtdm" in families:
            yield "ngtdm", ngtdm_features(neighbours.difference, levels)
    if "glszm" in families:
        counts, sizes = count_zones(levels)
        yield "glszm", emphasis_features("glszm", counts[None], levels, sizes)


def _named(image: str, family: str, features: Features) -> Features:
    return {f"{image}_{family}_{feature}": value for feature, value in features.items()}
