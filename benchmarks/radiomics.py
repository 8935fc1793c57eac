"""Time radiomics beside pyradiomics and pictologics: 851 features of each abdominal organ of one CT at 1 mm."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from analysis.masks import bounding_box, grow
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
PICTOLOGICS_PYTHON = ".tools/pictologics/bin/python"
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


def run(data: Path, folder: Path) -> Iterator[Row]:
    image, mask = load_case(data)
    names, pictologics = feature_names(wavelets=True), _pictologics(image, mask, folder)
    corner = (slice(0, 8),) * 3
    extract(image.crop(corner), mask.crop(corner), {0: names}, Settings(), Engine.PYRADIOMICS)

    for organ, label in ORGANS.items():
        seconds, values = {}, {}
        for engine in (Engine.FAST, Engine.FAST, Engine.PYRADIOMICS):  # the first run compiles
            start = time.perf_counter()
            values[engine] = list(extract(image, mask, {label: names}, Settings(), engine)[label].values())
            seconds[engine] = time.perf_counter() - start
        ours, theirs = np.array(list(values.values()))
        gap = (np.abs(ours - theirs) / (ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(theirs))).max()
        stage, fast = f"851 features, {organ}", seconds[Engine.FAST]
        remark = f"{np.count_nonzero(mask.array == label):,} voxels; {gap:.0e} of the tolerance"
        yield Row(stage, "pyradiomics", fast, seconds[Engine.PYRADIOMICS], 100, remark)
        yield Row(stage, "pictologics", fast, pictologics[organ], 2)


def _pictologics(image: Volume, mask: Volume, folder: Path) -> dict[str, float]:
    crops = {}
    for organ, label in ORGANS.items():
        box = grow(bounding_box(mask.array, label) or (), MARGIN, mask.array.shape)
        crops[organ] = np.stack([image.array[box], mask.array[box] == label])
    np.savez(folder / "organs.npz", allow_pickle=False, **crops)
    line = [
        PICTOLOGICS_PYTHON,
        "-P",
        str(Path(__file__).with_name("pictologics_peer.py")),
        str(folder / "organs.npz"),
    ]
    # Left to itself, it compiles all that it has on import, which takes minutes.
    printed = subprocess.check_output(line, env={"PICTOLOGICS_DISABLE_WARMUP": "1"})
    return dict(json.loads(printed))
