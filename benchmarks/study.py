"""One study through the node, through the analysis alone and through `cohort extract`, beside the stock tools."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

from analysis.phantom.dicom import save_series
from analysis.phantom.scan import make_phantom
from analysis.segmentation import fast
from analysis.segmentation.compare import compare_regions
from analysis.segmentation.settings import Device
from analysis.segmentation.tasks import ORGANS
from analysis.segmentation.tiles import tile_count
from analysis.stopwatch import Step
from analysis.volume import Volume
from benchmarks import stock
from benchmarks.running import HEPANODE, node, peak_gb, seconds, send
from benchmarks.scans import new_study
from benchmarks.table import Row
from dicom_node import pipeline
from dicom_node.config import Config, Segmentation
from dicom_node.request import Request
from models.bundle import Bundle

OTHER_WORK_SECONDS, MOST_GB, COHORT = 5, 3, 3


@dataclass
class Inside:
    """Where the time of one analysis went. `tiles` and `tile_seconds` are of the fine networks."""

    seconds: dict[str, float] = field(default_factory=dict)
    networks: float = 0
    radiomics: float = 0
    tiles: int = 0
    tile_seconds: float = 0
    regions: Volume | None = None
    probability: float = math.nan


def run(case: str, image: Volume, folder: Path, weights: Path, model: Path, device: Device) -> Iterator[Row]:
    bundle, images = Bundle.open(model), folder / "images"
    save_series(new_study(image), images)
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        ours = apart.submit(_analyse, images, folder, weights, bundle, device).result()
    whole, memory = _through_the_node(image, folder, weights, model)
    extracting = _extract(image, folder, weights)
    theirs, regions, features = stock.run(images, weights, device, bundle)

    taken = theirs.seconds
    outlined = taken["reading"] + taken["outlining"]
    probability = bundle.imaging_score(features)
    remark = (
        f"{memory:.2f} GB{', **over the goal**' * (memory >= MOST_GB)} against {theirs.peak_gb:.1f}; "
        f"probability {ours.probability:.3f} against {probability:.3f}"
    )
    script = outlined + taken["features"] + taken["storing"]
    yield Row(f"Last image to results in the PACS, {case}", "the stock script", whole, script, 6, remark)

    dice = {row.region.words: row.dice for row in compare_regions(ours.regions or image, regions)}
    remark = (
        f"{ours.tiles} tiles of {ours.tile_seconds / ours.tiles:.2f} s against {len(theirs.tiles)} of "
        f"{statistics.mean(theirs.tiles):.2f} s; "
        f"Dice {dice['liver']:.3f} for the liver, at least {min(dice.values()):.2f}"
    )
    outlining = ours.seconds[Step.OUTLINING]
    yield Row(f"Segmentation, {case}", "TotalSegmentator", outlining, taken["outlining"], 6, remark)
    rest = sum(ours.seconds.values()) - ours.networks - ours.radiomics
    yield Row(f"All but networks and radiomics, {case}", "its budget", rest, OTHER_WORK_SECONDS, 1)
    yield Row(
        f"`cohort extract`, {case}", "the stock script", extracting, outlined + taken["all features"], 8
    )


def _analyse(images: Path, folder: Path, weights: Path, model: Bundle, device: Device) -> Inside:
    config = Config(data_dir=folder, segmentation=Segmentation(weights=weights, device=device))
    networks, inside = pipeline.load_networks(config), Inside()
    save_series(new_study(_small_scan()), folder / "small")
    Request(folder / "small", folder / "result", (model,), {}).run(config, networks)

    def note_network(taken: float, _: Any, plan: Any, pixels: Any) -> None:
        inside.networks += taken
        if plan.patch == networks.engine.weights.plans[ORGANS].patch:
            inside.tile_seconds += taken
            inside.tiles += math.prod(map(tile_count, pixels.transpose(plan.axes).shape, plan.patch))

    def note_radiomics(taken: float, examined: Any, *_: Any) -> None:
        inside.radiomics, inside.regions = inside.radiomics + taken, examined.regions

    with _timed(fast, "_classify", note_network), _timed(pipeline, "examined_features", note_radiomics):
        outcome = Request(images, folder / "result", (model,), {}, to_keep=True).run(config, networks)
    if outcome.result is None:
        raise SystemExit(outcome.declined)
    inside.seconds = dict(outcome.seconds)
    inside.probability = model.imaging_score(outcome.result.features[model.name])
    return inside


def _timed(module: object, name: str, note: Callable[..., None]) -> Any:
    work = getattr(module, name)

    def timed(*arguments: Any) -> Any:
        start, answer = time.perf_counter(), work(*arguments)
        note(time.perf_counter() - start, *arguments)
        return answer

    return patch.object(module, name, timed)


def _small_scan() -> Volume:
    """For a first run, which loads the compiled kernels. The rough look declines it or finds little."""
    return make_phantom(1).image.crop((slice(35, 95), slice(50, 140), slice(30, 120)))


def _through_the_node(image: Volume, folder: Path, weights: Path, model: Path) -> tuple[float, float]:
    with node(folder, weights, model) as (peer, process, received):
        send(peer, new_study(image))
        return seconds(lambda: [received.get(timeout=1800) for _ in range(3)]), peak_gb(process)


def _extract(image: Volume, folder: Path, weights: Path) -> float:
    """Seconds for each study of a small cohort, start-up included."""
    rows = ["accession,he,follow_up_days", *(f"A{number},1,100" for number in range(COHORT))]
    (sheet := folder / "cohort.csv").write_text("\n".join(rows))
    for number in range(COHORT):
        study = new_study(image, AccessionNumber=f"A{number}", PatientID=f"P{number}")
        save_series(study, folder / f"archive/{number}")
    options = "--images", folder / "archive", "--out", folder / "cohort", "--weights", weights
    line = [*HEPANODE, "cohort", "extract", *map(str, (sheet, *options))]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True)) / COHORT
