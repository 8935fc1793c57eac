"""Time radiomics beside pyradiomics and pictologics: 851 features of each abdominal organ of one CT at 1 mm."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from analysis.masks import bounding_box, grow
from analysis.radiomics.extract import extract
from analysis.radiomics.grid import MARGIN
from analysis.radiomics.library import import_pyradiomics
from analysis.radiomics.names import feature_names
from analysis.radiomics.settings import Engine, Settings
from analysis.volume import Box, Volume
from benchmarks.running import seconds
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
NOISE_HU, ROUNDS = 15, 5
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
    names, boxes = feature_names(wavelets=True), {}
    for organ, label in ORGANS.items():
        boxes[organ] = grow(bounding_box(mask.array, label) or (), MARGIN, mask.array.shape)
    pictologics = _pictologics(image, mask, boxes, folder)
    import_pyradiomics()
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(preCrop=True, additionalInfo=False)
    extractor.enableImageTypeByName("Wavelet")
    whole = image.to_sitk(), mask.to_sitk()
    extractor.execute(*whole, ORGANS["gallbladder"])

    for organ, label in ORGANS.items():
        ours = partial(extract, wanted={label: names}, settings=Settings())
        cropped = image.crop(boxes[organ]), mask.crop(boxes[organ])
        values, start = ours(image, mask)[label], time.perf_counter()
        theirs, taken = extractor.execute(*whole, label), time.perf_counter() - start
        gap = max(
            abs(values[name] - theirs[name]) / (ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(theirs[name]))
            for name in names
        )
        on_whole, on_crop = (
            statistics.median(seconds(partial(ours, *inputs)) for _ in range(ROUNDS))
            for inputs in ((image, mask), cropped)
        )
        bare = seconds(partial(ours, *cropped, engine=Engine.PYRADIOMICS))
        remark = (
            f"{np.count_nonzero(mask.array == label):,} voxels; {gap:.0e} of the tolerance; "
            f"{bare / on_crop:.0f} times its bare feature classes"
        )
        stage = f"851 features, {organ}"
        yield Row(stage, "pyradiomics", on_whole, taken, 100, remark)
        yield Row(f"{stage}, cropped", "pictologics", on_crop, pictologics[organ], 2)


def _pictologics(image: Volume, mask: Volume, boxes: dict[str, Box], folder: Path) -> dict[str, float]:
    crops = {
        organ: np.stack([image.array[box], mask.array[box] == ORGANS[organ]]) for organ, box in boxes.items()
    }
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
