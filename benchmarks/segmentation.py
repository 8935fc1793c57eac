"""Time the fast engine beside TotalSegmentator's `roi_subset` run, on one scan and one set of weights."""

import math
import tempfile
import time
from pathlib import Path
from typing import Any

from analysis.images import read_ct
from analysis.regions.derive import derive_regions
from analysis.regions.islands import drop_islands
from analysis.segmentation.compare import compare_regions
from analysis.segmentation.fast import FastEngine
from analysis.segmentation.reference import TotalSegmentatorEngine
from analysis.segmentation.segment import segment, survey
from analysis.segmentation.settings import Device
from analysis.segmentation.tiles import tile_count
from analysis.segmentation.weights import Weights
from analysis.segmentation.zoom import zoomed_shape


def run(scan: Path, weights_dir: Path, device: Device) -> dict[str, Any]:
    """Both start from the volume in memory, libraries imported. Only ours keeps its networks loaded."""
    import totalsegmentator.python_api  # noqa: F401

    image, weights = read_ct(scan), Weights.open(weights_dir)
    with tempfile.TemporaryDirectory() as cache:
        engine = FastEngine(weights, device, Path(cache))
        survey(engine, image)  # compiles the kernels
        start = time.perf_counter()
        ours = segment(engine, image, survey(engine, image))
        fast_s = time.perf_counter() - start
    del engine

    start = time.perf_counter()
    labels = TotalSegmentatorEngine(weights, device).plain_run(image)
    plain_s = time.perf_counter() - start
    plain = derive_regions(drop_islands(image.with_array(labels))).regions
    shapes = (zoomed_shape(image.array[box].shape, image.spacing, 1.5) for box in ours.boxes.values())
    return {
        "fast_s": fast_s,
        "totalsegmentator_s": plain_s,
        "tiles": [math.prod(tile_count(size, 128) for size in shape) for shape in shapes],
        "regions": compare_regions(ours.outlines.regions, plain),
    }


def show(result: dict[str, Any]) -> None:
    fast, plain = result["fast_s"], result["totalsegmentator_s"]
    print(f"fast {fast:.1f} s, TotalSegmentator {plain:.1f} s, ratio {plain / fast:.1f}")
    print(f"tiles of the organ and vessel networks: {result['tiles']}")
    print(f"{'region':<28}{'fast mL':>9}{'plain mL':>10}{'Dice':>8}")
    for row in result["regions"]:
        print(f"{row.region:<28}{row.first_ml:>9.1f}{row.second_ml:>10.1f}{row.dice:>8.4f}")
