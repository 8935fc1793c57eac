"""The liver's slices with the phases as colour channels, for a network that was trained on photographs."""

import numpy as np
from PIL import Image

from analysis.masks import bounding_box
from analysis.regions.names import Region
from analysis.verdicts import Examined
from analysis.volume import Array

SIDE, FIELD_MM, MOST_SLICES, LEFT_OUT_SHARE = 224, 336.0, 32, 0.2
WINDOW_HU = (-100, 300)


def liver_slices(examined: Examined) -> Array:
    """uint8 of (slice, phase, row, column), from the central 60 % of the liver and always at the same scale."""
    grid = examined.regions
    levels, rows, columns = bounding_box(grid.array, Region.LIVER.number) or (slice(0, 1),) * 3
    low, high = np.interp([LEFT_OUT_SHARE, 1 - LEFT_OUT_SHARE], [0, 1], [levels.start, levels.stop - 1])
    chosen = np.unique(np.linspace(low, high, MOST_SLICES).round().astype(int))
    centre = np.array([side.start + side.stop for side in (columns, rows)]) / 2
    reach = FIELD_MM / 2 / grid.spacing[[2, 1]]
    field = (*(centre - reach).round().tolist(), *(centre + reach).round().tolist())

    def picture(plane: Array) -> Array:
        grey = Image.fromarray(np.interp(plane, WINDOW_HU, (0, 255)).astype(np.uint8))
        return np.asarray(grey.crop(field).resize((SIDE, SIDE), Image.Resampling.BILINEAR))

    images = (
        one.registration.image_on_fixed(one.image) if one.registration else one.image
        for one in examined.phases
    )
    return np.stack([[picture(image.array[level]) for level in chosen] for image in images], axis=1)
