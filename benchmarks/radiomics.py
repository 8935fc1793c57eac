"""Time both radiomics engines side by side: 851 features of each abdominal organ of one CT at 1 mm."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from analysis.radiomics.extract import extract
from analysis.radiomics.grid import MARGIN
from analysis.radiomics.names import feature_names
from analysis.radiomics.settings import Engine, Settings
from analysis.threads import thread_count
from analysis.volume import Volume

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


def run(data: Path) -> dict[str, Any]:
    """Seconds and ratios for each organ and in all, and the worst disagreement in units of the tolerance."""
    image, mask = load_case(data)
    names = feature_names(wavelets=True)
    corner = (slice(0, 8),) * 3
    for engine in Engine:
        extract(image.crop(corner), mask.crop(corner), {0: names}, Settings(), engine)

    organs: dict[str, dict[str, float]] = {}
    disagreements = []
    for organ, label in ORGANS.items():
        seconds, values = {}, {}
        for engine in Engine:
            start = time.perf_counter()
            features = extract(image, mask, {label: names}, Settings(), engine)[label]
            seconds[engine] = time.perf_counter() - start
            values[engine] = np.array(list(features.values()))
        voxels = int(np.count_nonzero(mask.array == label))
        organs[organ] = _timing(voxels, seconds[Engine.FAST], seconds[Engine.PYRADIOMICS])
        ours, theirs = values[Engine.FAST], values[Engine.PYRADIOMICS]
        gaps = np.abs(ours - theirs) / (ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(theirs))
        gaps[np.isnan(gaps)] = np.inf
        disagreements.append((float(gaps.max()), f"{organ}.{names[gaps.argmax()]}"))

    totals = (sum(row[key] for row in organs.values()) for key in ("voxels", "fast_s", "pyradiomics_s"))
    worst, where = max(disagreements)
    return {
        **_timing(*totals),
        "organs": organs,
        "threads": thread_count(),
        "worst_disagreement": worst,
        "worst_feature": where,
    }


def _timing(voxels: float, fast: float, library: float) -> dict[str, float]:
    return {"voxels": int(voxels), "fast_s": fast, "pyradiomics_s": library, "ratio": library / fast}


def show(result: dict[str, Any]) -> None:
    print(f"{'organ':<14}{'voxels':>10}{'fast s':>9}{'pyradiomics s':>15}{'ratio':>7}")
    for organ, row in {**result["organs"], "all": result}.items():
        times = f"{row['fast_s']:>9.3f}{row['pyradiomics_s']:>15.2f}{row['ratio']:>7.0f}"
        print(f"{organ:<14}{row['voxels']:>10}{times}")
    print(f"fast used {result['threads']} threads")
    print(
        f"worst disagreement: {result['worst_disagreement']:.2g} of the tolerance ({result['worst_feature']})"
    )
