"""Slices of a scan with the regions drawn over them, as a radiologist expects to see them."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from analysis.masks import bounding_box, widen
from analysis.regions.names import Region
from analysis.volume import Array, Volume
from dicom_node.results.codes import COLOURS
from dicom_node.results.pen import BLACK, WHITE, font

WINDOW_HU = (-160, 240)
BODY_ABOVE_HU = -500
LEAST_GAIN = 0.2
PANEL, HALF = 730, 360
FILL_OPACITY = 0.22
PALETTE = np.array([(0, 0, 0), *(COLOURS[region] for region in Region)], np.float32)


def overlay_panel(image: Volume, regions: Volume) -> Image.Image:
    """One coronal view above two axial ones."""
    tall, short = 490, 290
    (level,) = telling_levels(regions, 1, 1)
    views = [(coronal_view(image, regions, level, (PANEL, tall)), (0, 0))]
    for x, level in zip((0, PANEL - HALF), telling_levels(regions, 0, 2), strict=True):
        views.append((axial_view(image, regions, level, (HALF, short)), (x, tall + 10)))
    return _pasted(views, tall + 10 + short)


def overlay_strip(image: Volume, regions: Volume) -> Image.Image:
    """An axial view beside a coronal one."""
    views = [
        (view(image, regions, telling_levels(regions, axis, 1)[0], (HALF, 290)), (x, 0))
        for axis, (view, x) in enumerate(((axial_view, 0), (coronal_view, PANEL - HALF)))
    ]
    return _pasted(views, 290)


def _pasted(views: list[tuple[Image.Image, tuple[int, int]]], height: int) -> Image.Image:
    panel = Image.new("RGB", (PANEL, height))
    for view, corner in views:
        ImageDraw.Draw(view).text((4, 2), "R", WHITE, font(20, bold=True), stroke_width=2, stroke_fill=BLACK)
        panel.paste(view, corner)
    return panel


def telling_levels(regions: Volume, axis: int, count: int) -> list[int]:
    """The planes that together show the most of the most regions, from the last index to the first."""
    box = bounding_box(regions.array)
    if box is None:
        return [regions.array.shape[axis] // 2] * count
    planes = np.moveaxis(regions.array[box], axis, 0)[:, ::2, ::2]
    areas = np.array([np.bincount(plane.ravel(), minlength=len(PALETTE))[1:] for plane in planes])
    shares = np.sqrt(areas / np.maximum(areas.max(axis=0), 1))
    shares[:, : Region.SPLEEN.number] *= 2  # liver and spleen matter most
    shown, levels = np.zeros(len(Region)), list[int]()
    for _ in range(count):
        gains = np.maximum(shares - shown, 0).sum(axis=1)
        if levels and gains.max() < LEAST_GAIN:  # all is shown, so go for a large area away from the others
            gains = shares.sum(axis=1) * np.abs(np.subtract.outer(np.arange(len(shares)), levels)).min(axis=1)
        levels.append(int(gains.argmax()))
        shown = np.maximum(shown, shares[levels[-1]])
    return sorted((box[axis].start + level for level in levels), reverse=True)


def axial_view(image: Volume, regions: Volume, level: int, size: tuple[int, int]) -> Image.Image:
    """The patient's right is on the left and the front at the top."""
    rows, columns = _body(image.array[level])
    where = level, rows, columns
    return _draw(image.array[where], regions.array[where], image.spacing[[1, 2]], size)


def coronal_view(image: Volume, regions: Volume, level: int, size: tuple[int, int]) -> Image.Image:
    """The patient's right is on the left and the head at the top."""
    box = bounding_box(regions.array)
    slices = (
        widen(box, max(30, 90 - (box[0].stop - box[0].start) * image.spacing[0] / 2), image)[0]
        if box
        else slice(None)
    )
    where = slices, level, _body(image.array[slices, level])[1]
    return _draw(image.array[where][::-1], regions.array[where][::-1], image.spacing[[0, 2]], size)


def in_window(plane: Array) -> Array:
    low, high = WINDOW_HU
    grey: Array = ((plane.clip(low, high) - low) * np.float32(255 / (high - low))).astype(np.uint8)
    return grey


def borders(labels: Array) -> Array:
    """The pixels that have a neighbour of another label."""
    rim = np.pad(labels, 1, mode="edge")
    found: Array = (rim[:-2, 1:-1] != labels) | (rim[2:, 1:-1] != labels)
    found |= (rim[1:-1, :-2] != labels) | (rim[1:-1, 2:] != labels)
    return found


def _body(plane: Array) -> tuple[slice, ...]:
    """The box of the largest solid thing in a plane, which leaves out the table."""
    pieces, count = ndimage.label(ndimage.binary_opening(plane > BODY_ABOVE_HU, iterations=2))
    if not count:
        return slice(None), slice(None)
    return tuple(ndimage.find_objects(pieces)[np.bincount(pieces.ravel())[1:].argmax()])


def _draw(plane: Array, labels: Array, spacing: Array, size: tuple[int, int]) -> Image.Image:
    extent = (plane.shape * spacing)[::-1]
    width, height = np.maximum(extent * np.divide(size, extent).min(), 1).astype(int).tolist()
    grey = in_window(plane)
    grey = np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BICUBIC))
    labels = np.asarray(Image.fromarray(labels).resize((width, height), Image.Resampling.NEAREST))
    opacity = np.where(labels > 0, np.where(borders(labels), 1, FILL_OPACITY), 0)[..., None]
    picture = Image.fromarray((grey[..., None] * (1 - opacity) + PALETTE[labels] * opacity).astype(np.uint8))
    canvas = Image.new("RGB", size)
    canvas.paste(picture, ((size[0] - width) // 2, (size[1] - height) // 2))
    return canvas
