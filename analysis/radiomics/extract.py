"""Radiomic features of the labels of a mask, by either engine."""

import math
from collections.abc import Iterator, Mapping, Sequence

from analysis.masks import bounding_box
from analysis.radiomics import fast, library
from analysis.radiomics.checks import check_pixel_type, check_resamplable, check_same_grid
from analysis.radiomics.grid import grid_for
from analysis.radiomics.names import plan_for
from analysis.radiomics.request import Request
from analysis.radiomics.settings import Engine, Settings
from analysis.volume import Volume

_ENGINES = {Engine.FAST: fast.measure, Engine.PYRADIOMICS: library.measure}


def extract(
    image: Volume,
    mask: Volume,
    wanted: Mapping[int, Sequence[str]],
    settings: Settings,
    engine: Engine = Engine.FAST,
) -> dict[int, dict[str, float]]:
    """The features named for each label, in the order asked. Only what they need is computed.

    Arrays are used in the axis order given, on which the names of wavelet bands and 2D diameters depend.
    A label that is absent, or vanishes on resampling, gives NaN for every feature. So does a Laplacian of
    Gaussian for its own features, if the image is too small for its sigma.
    """
    check_pixel_type(image)
    check_same_grid(image, mask)
    requests = list(_requests(image, mask, wanted, settings))
    if any(request.grid for request in requests):
        check_resamplable(image.array)
    found = _ENGINES[engine](image, requests, settings)
    return {
        label: {name: float(found.get(label, {}).get(name, math.nan)) for name in names}
        for label, names in wanted.items()
    }


def _requests(
    image: Volume, mask: Volume, wanted: Mapping[int, Sequence[str]], settings: Settings
) -> Iterator[Request]:
    for label, names in wanted.items():
        plan = plan_for(names)
        if plan and (box := bounding_box(mask.array, label)):
            grid = grid_for(image, box, settings.spacing) if settings.spacing else None
            yield Request(label, box, mask.array[box] == label, grid, plan)
