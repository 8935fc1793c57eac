"""The axial slices and their overlays as small pictures in one zip file, for the console to scroll through."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from analysis.masks import bounding_box, widen
from analysis.threads import thread_pool
from analysis.volume import Volume
from dicom_node.results.views import FILL_OPACITY, PALETTE, borders, in_window

MOST_SLICES, SIDE, MARGIN_MM = 120, 512, 15
LAYERS = {"ct": "jpeg", "outlines": "png"}
# A region's inside has its own number, and its border that plus the number of colours.
COLOURS = np.tile(PALETTE, (2, 1)).astype(np.uint8).tobytes()
OPACITIES = bytes(round(255 * share * bool(n)) for share in (FILL_OPACITY, 1) for n in range(len(PALETTE)))


def slice_archive(image: Volume, regions: Volume) -> bytes:
    """From the head down, through the regions."""
    box = bounding_box(regions.array)
    levels = range(len(image.array))[widen(box, MARGIN_MM, image)[0] if box else slice(None)]
    extent = np.multiply(image.array.shape, image.spacing)[:0:-1]
    width, height = np.maximum(extent * SIDE / extent.max(), 1).round().astype(int).tolist()

    def draw(level: int) -> dict[str, bytes]:
        grey = Image.fromarray(in_window(image.array[level])).resize(
            (width, height), Image.Resampling.BILINEAR
        )
        labels = np.asarray(
            Image.fromarray(regions.array[level]).resize((width, height), Image.Resampling.NEAREST)
        )
        overlay = Image.fromarray(labels + borders(labels) * np.uint8(len(PALETTE)))
        overlay.putpalette(COLOURS)
        ct, outlines = io.BytesIO(), io.BytesIO()
        grey.save(ct, LAYERS["ct"], quality=85)
        overlay.save(outlines, LAYERS["outlines"], transparency=OPACITIES, compress_level=1)
        return {"ct": ct.getvalue(), "outlines": outlines.getvalue()}

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive, thread_pool() as threads:
        for number, layers in enumerate(threads.map(draw, levels[:: len(levels) // -MOST_SLICES]), 1):
            for layer, picture in layers.items():
                archive.writestr(f"{number}/{layer}", picture)
    return content.getvalue()


def count_slices(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return len(archive.namelist()) // len(LAYERS)
    except (FileNotFoundError, zipfile.BadZipFile):
        return 0


def read_slice(path: Path, number: int, layer: str) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(f"{number}/{layer}")
    except (FileNotFoundError, KeyError, zipfile.BadZipFile):
        return None
