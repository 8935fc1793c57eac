"""Running a network on the CPU, in float32 on OpenVINO."""

from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from analysis.disk import staged_folder
from analysis.jit import kernel
from analysis.segmentation.runtime import openvino
from analysis.segmentation.tasks import Part
from analysis.segmentation.tiles import tile_starts, tile_weights
from analysis.segmentation.weights import Weights
from analysis.threads import thread_count
from analysis.volume import Array

# Raise this when `graph` would write another graph for the same weights.
GRAPH_VERSION = 2


@cache
def _core() -> Any:
    return openvino.Core()


class CpuNetwork:
    def __init__(self, weights: Weights, part: Part, cache_dir: Path) -> None:
        self._patch = weights.plans[part].patch
        self._tile_weights = tile_weights(self._patch)
        # Left to itself, OpenVINO drops to bfloat16 on processors that have it.
        options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": thread_count()}
        self._model = _core().compile_model(_stored_graph(weights, part, cache_dir), "CPU", options)

    def classify(self, image: Array) -> Array:
        depth, height, width = self._patch
        zs, ys, xs = (tile_starts(size, patch) for size, patch in zip(image.shape, self._patch, strict=True))
        request = self._model.create_infer_request()
        # Only one layer of tiles is held: plane z has slot z % depth until no later tile reaches it.
        scores = np.zeros((depth, self._model.output(0).shape[1], *image.shape[1:]), np.float32)
        classes = np.empty(image.shape, np.uint8)
        for z, settled in zip(zs, [*zs[1:], image.shape[0]], strict=True):
            for y, x in product(ys, xs):
                tile = np.ascontiguousarray(image[None, None, z : z + depth, y : y + height, x : x + width])
                logits = request.infer([tile], share_inputs=True, share_outputs=True)[0][0]
                _add_tile(scores, logits, self._tile_weights, z, y, x)
            _settle(scores, classes, z, settled)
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


@kernel
def _add_tile(scores: Array, logits: Array, weights: Array, z0: int, y0: int, x0: int) -> None:
    classes, depth, height, width = logits.shape
    for z in range(depth):
        for c in range(classes):
            for y in range(height):
                row, logit, weight = scores[(z0 + z) % depth, c, y0 + y, x0:], logits[c, z, y], weights[z, y]
                for x in range(width):
                    row[x] += logit[x] * weight[x]


@kernel
def _settle(scores: Array, classes: Array, start: int, stop: int) -> None:
    """Write the best class of planes `start` to `stop`, and clear their slots."""
    for z in range(start, stop):
        plane = scores[z % len(scores)].reshape(scores.shape[1], -1)
        winner, best = classes[z].reshape(-1), plane[0]
        winner[:] = 0
        for c in range(1, len(plane)):
            score = plane[c]
            for i in range(len(best)):
                better = score[i] > best[i]
                best[i] = score[i] if better else best[i]
                winner[i] = c if better else winner[i]
        plane[:] = 0
