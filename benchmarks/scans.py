"""The scans that the benchmarks run on, all made from one public CT."""

from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset

from analysis.images import read_ct
from analysis.phantom.dicom import as_dicom
from analysis.segmentation.zoom import zoom_image
from analysis.volume import Volume


def kits(shared: Path, slices: int | None = None, width: float = 1) -> Volume:
    """KiTS-00000, interpolated to so many slices, with its pixels made `width` times as large."""
    scan = read_ct(shared / "data/ct-noncontrast/dicom")
    slices = slices or len(scan.array)
    pixels = zoom_image(scan.array, (slices, *scan.array.shape[1:])).astype(np.int16)
    return Volume(pixels, scan.affine * [(len(scan.array) - 1) / (slices - 1), width, width, 1])


def new_study(image: Volume, **attributes: str) -> list[Dataset]:
    return as_dicom(image, datetime.now().astimezone(), **attributes)
