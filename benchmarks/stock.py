"""The stock tools as one script, in a process of its own: TotalSegmentator, pyradiomics and highdicom.

It starts with its libraries imported, and borrows Hepanode's reader and region rules, which only favours it.
"""

import resource
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import highdicom as hd
from pydicom import Dataset, dcmread
from pydicom.sr.codedict import codes

from analysis.features import region_features
from analysis.findings import Method
from analysis.images import read_ct
from analysis.radiomics.settings import Engine
from analysis.regions.derive import derive_regions
from analysis.regions.islands import drop_islands
from analysis.regions.names import NINE_REGIONS
from analysis.segmentation.reference import TotalSegmentatorEngine
from analysis.segmentation.settings import Device
from analysis.segmentation.tasks import ORGANS
from analysis.segmentation.weights import Weights
from analysis.threads import thread_count
from analysis.volume import Volume
from benchmarks.running import send
from dicom_node.config import Peer
from dicom_node.demo.pacs import LOOPBACK, TITLE, small_pacs
from dicom_node.results.codes import ANATOMICAL_STRUCTURE, REGION_CODES
from models.bundle import Bundle
from models.feature_names import region_of


@dataclass
class Stock:
    """`tiles` has the seconds of each tile of the fine networks."""

    seconds: dict[str, float] = field(default_factory=dict)
    tiles: list[float] = field(default_factory=list)
    peak_gb: float = 0

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] = time.perf_counter() - start


def run(folder: Path, weights: Path, device: Device, model: Bundle) -> tuple[Stock, Volume, dict[str, float]]:
    """With its regions, and the model's features."""
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        return apart.submit(_run, folder, weights, device, model).result()


def _run(
    folder: Path, weights: Path, device: Device, model: Bundle
) -> tuple[Stock, Volume, dict[str, float]]:
    import totalsegmentator.python_api  # noqa: F401

    stock, engine = Stock(), TotalSegmentatorEngine(Weights.open(weights), device)
    _time_tiles(stock, engine.weights.plans[ORGANS].patch)
    with stock.timing("reading"):
        image = read_ct(folder)
    with stock.timing("outlining"):
        regions = derive_regions(drop_islands(image.with_array(engine.plain_run(image)))).regions
    with stock.timing("features"):
        features = _features(image, regions, model.features, model.method)
    with small_pacs(SimpleQueue()) as pacs, stock.timing("storing"):
        send(Peer(ae_title=TITLE, host=LOOPBACK, port=pacs.port or 0), [_seg(folder, regions)])
    stock.peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    with stock.timing("all features"):
        _features(image, regions, model.about.protocol.features, model.method)
    return stock, regions, features


def _time_tiles(stock: Stock, patch: tuple[int, ...]) -> None:
    from dynamic_network_architectures.architectures.unet import PlainConvUNet

    forward = PlainConvUNet.forward

    def timed(network: Any, tile: Any) -> Any:
        start, logits = time.perf_counter(), forward(network, tile)
        if tuple(tile.shape[2:]) == patch:
            stock.tiles.append(time.perf_counter() - start)
        return logits

    PlainConvUNet.forward = timed


def _features(image: Volume, regions: Volume, names: Collection[str], method: Method) -> dict[str, float]:
    """pyradiomics uses one core, so each region gets a process."""
    shares = filter(None, ([name for name in names if region_of(name) is region] for region in NINE_REGIONS))
    _shared[:] = image, regions, method
    with ProcessPoolExecutor(thread_count(), get_context("fork")) as pool:
        return {name: value for found in pool.map(_measure, shares) for name, value in found.items()}


# A forked process finds the scan here, and is spared a copy.
_shared: list[Any] = []


def _measure(names: list[str]) -> dict[str, float]:
    image, regions, method = _shared
    return region_features(image, regions, names, method, Engine.PYRADIOMICS)


def _seg(folder: Path, regions: Volume) -> Dataset:
    headers = [dcmread(path, stop_before_pixels=True) for path in sorted(folder.iterdir())]
    maker = hd.AlgorithmIdentificationSequence("TotalSegmentator", codes.DCM.ArtificialIntelligence, "2")
    segments = [
        hd.seg.SegmentDescription(
            r.number, r.words, ANATOMICAL_STRUCTURE, REGION_CODES[r], "AUTOMATIC", maker
        )
        for r in NINE_REGIONS
    ]
    return hd.seg.Segmentation(
        headers, regions.array, "BINARY", segments, hd.UID(), 1, hd.UID(), 1, "stock", "script", "1", "1"
    )
