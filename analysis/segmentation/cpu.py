"""Running a network on the CPU, in float32 on OpenVINO."""

import mmap
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from analysis.disk import staged_folder
from analysis.segmentation.blending import best_classes
from analysis.segmentation.runtime import openvino
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import Weights
from analysis.threads import thread_count
from analysis.volume import Array

# Raise this when `graph` would write another graph for the same weights.
GRAPH_VERSION = 3


@cache
def _core() -> Any:
    return openvino.Core()


class CpuNetwork:
    def __init__(self, weights: Weights, part: Part, cache_dir: Path) -> None:
        self._patch = weights.plans[part].patch
        # Left to itself, OpenVINO drops to bfloat16 on processors that have it.
        options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": thread_count()}
        path = _stored_graph(weights, part, cache_dir)
        with path.with_suffix(".bin").open("rb") as file:
            self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        values = openvino.Tensor(np.frombuffer(self._mapped, np.uint8), shared_memory=True)
        self._model = _core().compile_model(_core().read_model(path.read_text(), values), "CPU", options)
        # It has copied nearly all into a layout of its own. What it still needs is read again from the file.
        self._mapped.madvise(mmap.MADV_DONTNEED)

    def classify(self, image: Array) -> Array:
        request = self._model.create_infer_request()

        def logits_of(tile: Array) -> Array:
            tile = np.ascontiguousarray(tile[None, None])
            return np.asarray(request.infer([tile], share_inputs=True, share_outputs=True)[0][0])

        classes = best_classes(image, self._patch, logits_of)
        self._model.release_memory()
        return classes


def _stored_graph(weights: Weights, part: Part, cache_dir: Path) -> Path:
    """Converting needs torch, so the graph is kept and later starts do without."""
    folder = cache_dir / f"{weights.origin.weights}-{part.task}-v{GRAPH_VERSION}-{openvino.__version__[:6]}"
    if not folder.exists():
        from analysis.segmentation.checkpoint import load_network
        from analysis.segmentation.graph import to_openvino

        graph = to_openvino(load_network(weights, part), weights.plans[part].patch)
        with staged_folder(folder, may_exist=True) as draft:
            openvino.save_model(graph, draft / "network.xml", compress_to_fp16=False)
    return folder / "network.xml"
