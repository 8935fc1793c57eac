"""Image and label files in the formats that SimpleITK reads: NIfTI, NRRD, MetaImage."""

import math
import re
from itertools import product
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from analysis.errors import Declined, SetupError
from analysis.findings import Origin
from analysis.nifti import is_cut_short
from analysis.series.files import find_series
from analysis.series.pixels import AIR_HU
from analysis.series.scan import read_scan
from analysis.series.stack import MOST_VOXELS, build_stack, main_frames
from analysis.volume import Volume

FAT_HU = -50
NOTES = "ITK_FileNotes"
ORIGIN_NOTE = re.compile(r"Hepanode weights ([0-9a-f]{16})( TEST ONLY)?")


def read_image(path: Path) -> Volume:
    """An image file as it is stored, or a folder's one DICOM series in the standard orientation."""
    if not path.is_dir():
        return Volume.from_sitk(_read(path))
    series = find_series(path)
    if len(series) > 1:
        raise Declined(f"{path} holds {len(series)} series; give the folder of one")
    return read_scan(build_stack(main_frames(series[0]))).volume


def read_ct(path: Path) -> Volume:
    """As `read_image`, in whole Hounsfield units."""
    image = read_image(path)
    if not np.isfinite(image.array).all() or image.array.min() > FAT_HU:
        raise Declined(f"{path} is not a CT in Hounsfield units: its lowest value is {image.array.min():g}")
    whole = np.rint(image.array) if image.array.dtype.kind == "f" else image.array
    return image.with_array(np.clip(whole, AIR_HU, np.iinfo(np.int16).max).astype(np.int16))


def read_labels(path: Path) -> tuple[Volume, Origin]:
    image = _read(path)
    labels = Volume.from_sitk(image)
    with np.errstate(invalid="ignore"):
        whole = labels.array.astype(np.uint16)
    if not np.array_equal(whole, labels.array):
        raise Declined(
            f"{path} is not a label image: it holds values other than whole numbers from 0 to 65535"
        )
    notes = image.GetMetaData(NOTES) if image.HasMetaDataKey(NOTES) else ""
    return labels.with_array(whole), origin_from_note(notes)


def write_labels(labels: Volume, origin: Origin, path: Path) -> None:
    image = labels.to_sitk()
    image.SetMetaData(NOTES, origin_note(origin))
    try:
        sitk.WriteImage(image, path, useCompression=True)
        _opened(path)  # on a full disk, ITK writes half a NIfTI file without a word
    except (RuntimeError, Declined) as error:
        raise SetupError(f"Cannot write {path}; check that its folder is writable and has room") from error


def origin_note(origin: Origin) -> str:
    """Travels with saved masks, so that they stay tied to their weights and test masks stay test masks."""
    return f"Hepanode weights {origin.weights}{' TEST ONLY' if origin.test_only else ''}"


def origin_from_note(note: str) -> Origin:
    match = ORIGIN_NOTE.search(note)
    return (
        Origin(weights=match[1], test_only=bool(match[2])) if match else Origin(test_only="TEST ONLY" in note)
    )


def place_on(labels: Volume, image: Volume) -> Volume:
    """Labels on the image's grid. Their own grid may be flipped, cropped or resampled, but not elsewhere."""
    if labels.array.shape == image.array.shape and np.allclose(labels.affine, image.affine, atol=1e-4):
        return image.with_array(labels.array)
    corners = np.array([(*corner, 1) for corner in product(*((0, n - 1) for n in labels.array.shape))])
    inside = (np.linalg.inv(image.affine) @ labels.affine @ corners.T)[:3].T
    beyond_mm = (np.maximum(-inside, inside - image.array.shape + 1) * image.spacing).max()
    if beyond_mm > max(*labels.spacing, *image.spacing):
        raise Declined(
            f"the masks do not belong to this image: their grid reaches {beyond_mm:.0f} mm beyond it"
        )
    placed = sitk.Resample(labels.to_sitk(), image.to_sitk(), sitk.Transform(), sitk.sitkNearestNeighbor)
    return image.with_array(sitk.GetArrayFromImage(placed))


def _read(path: Path) -> sitk.Image:
    if not path.is_file():
        raise SetupError(f"{path} is not a file")
    try:
        return _opened(path).Execute()
    except RuntimeError as error:
        raise Declined(f"{path} is damaged, or is no NIfTI, NRRD or MetaImage file") from error


def _opened(path: Path) -> sitk.ImageFileReader:
    """With its header read and checked. SimpleITK raises RuntimeError if it cannot read that."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    size = reader.GetSize()
    if reader.GetDimension() != 3 or reader.GetNumberOfComponents() != 1:
        raise Declined(f"{path} is not one 3D image: its size is {size}")
    if math.prod(size) > MOST_VOXELS:
        raise Declined(f"{path} is too large: its size is {size}, the limit {MOST_VOXELS:,} voxels")
    if is_cut_short(path, reader):
        raise Declined(f"{path} is cut short; copy it again")
    return reader
