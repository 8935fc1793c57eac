"""Time both radiomics engines side by side: 851 features of each abdominal organ of one CT at 1 mm."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from analysis.radiomics.extract import extract
from analysis.radiomics.grid import MARGIN
from analysis.radiomics.names import feature_names
from analysis.radiomics.settings import Engine, Settings
from analysis.volume import Volume
from benchmarks.table import Row

# TotalSegmentator's class ids.
ORGANS = {
    "spleen": 1,
    "right kidney": 2,
    "left kidney": 3,
    "gallbladder": 4,
    "liver": 5,
    "stomach": 6,
    "pancreas": 7,
}
NOISE_HU = 15
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9


def load_case(data: Path) -> tuple[Volume, Volume]:
    """The scan at 1 mm, with noise to stand in for the texture that its 3 mm voxels have lost."""
    folder = data / "totalsegmentator-examples"
    ct = _at_one_millimetre(folder / "example_ct.nii.gz", sitk.sitkLinear)
    labels = _at_one_millimetre(folder / "example_seg_fast_force_split.nii.gz", sitk.sitkNearestNeighbor)
    # With every organ clear of the image's edge, the pyradiomics engine crops exactly as preCrop does.
    pixels = np.pad(ct.array, MARGIN + 1, mode="edge")
    noisy = np.rint(pixels + np.random.default_rng(0).normal(0, NOISE_HU, pixels.shape)).astype(np.int16)
    return ct.with_array(noisy), ct.with_array(np.pad(labels.array, MARGIN + 1))


def _at_one_millimetre(path: Path, interpolator: int) -> Volume:
    image = sitk.ReadImage(path)
    size = [int((n - 1) * step) + 1 for n, step in zip(image.GetSize(), image.GetSpacing(), strict=True)]
    origin, direction = image.GetOrigin(), image.GetDirection()
    return Volume.from_sitk(
        sitk.Resample(image, size, sitk.Transform(), interpolator, origin, (1, 1, 1), direction)
    )


def run(data: Path) -> Iterator[Row]:
    image, mask = load_case(data)
    names = feature_names(wavelets=True)
    corner = (slice(0, 8),) * 3
    for engine in Engine:
        extract(image.crop(corner), mask.crop(corner), {0: names}, Settings(), engine)

    for organ, label in ORGANS.items():
        seconds, values = [], []
        for engine in (Engine.FAST, Engine.PYRADIOMICS):
            start = time.perf_counter()
            values.append(list(extract(image, mask, {label: names}, Settings(), engine)[label].values()))
            seconds.append(time.perf_counter() - start)
        ours, theirs = np.array(values)
        gap = (np.abs(ours - theirs) / (ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(theirs))).max()
        stage = f"851 features, {organ} ({np.count_nonzero(mask.array == label):,} voxels)"
        yield Row(stage, "pyradiomics", seconds[0], seconds[1], 100, f"{gap:.0e} of the tolerance")
