"""Any convolution, in float32 on OpenVINO."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from analysis.segmentation.layers import Layer, Shape
from analysis.segmentation.runtime import openvino, ops
from analysis.threads import slabs, thread_count
from analysis.volume import Array

# OpenVINO fills buffers of its own before it takes ours, so it is given a layer in slabs of about so many values.
SLAB_VALUES = 2**21


class Slab(NamedTuple):
    """The slices that are read, and the empty ones that stand for those beyond the tile."""

    shape: Shape
    before: int = 0
    after: int = 0


@cache
def _core() -> Any:
    return openvino.Core()


class Direct:
    def __init__(self, layer: Layer, shape: Shape) -> None:
        made = layer.output_shape(shape)
        # The first, the last and the other slabs each keep a copy of the weights.
        count = math.ceil((math.prod(shape) + math.prod(made)) / max(SLAB_VALUES, 4 * layer.weights.size))
        self._cuts = [_cut(layer, shape, part) for part in slabs(min(shape[0], made[0]), count)]
        self._models = {slab: _compiled(layer, slab) for slab in {slab for slab, *_ in self._cuts}}
        self._adds = bool(layer.adds)

    def between(self, source: Array, target: Array) -> Callable[[], None]:
        requests = {slab: model.create_infer_request() for slab, model in self._models.items()}

        def run() -> None:
            for slab, read, written in self._cuts:
                request, out = requests[slab], target[None, written]
                if not self._adds:
                    request.set_output_tensor(openvino.Tensor(out, shared_memory=True))
                found = request.infer(source[None, read], share_inputs=True, share_outputs=True)[0]
                if self._adds:
                    out += found

        return run


def _cut(layer: Layer, shape: Shape, part: slice) -> tuple[Slab, slice, slice]:
    """For a part of the slices on the layer's coarser side: its slab, and the slices to read and to write."""
    stride, reach = int(layer.stride[0]), layer.weights.shape[2] // 2
    if layer.upsamples:
        return (
            Slab((part.stop - part.start, *shape[1:])),
            part,
            slice(part.start * stride, part.stop * stride),
        )
    low, high = part.start * stride - reach, (part.stop - 1) * stride + reach + 1
    start, stop = max(low, 0), min(high, shape[0])
    return Slab((stop - start, *shape[1:]), start - low, high - stop), slice(start, stop), part


def _compiled(layer: Layer, slab: Slab) -> Any:
    """OpenVINO's operations have the channels first, but it works with them last, so it transposes nothing."""
    given, stride = ops.parameter([1, *slab.shape], np.float32), layer.stride.tolist()
    node, weights = (
        ops.transpose(given, np.array([0, 4, 1, 2, 3])),
        ops.constant(layer.weights, shared_memory=True),
    )
    if layer.upsamples:
        node = ops.convolution_backprop_data(node, weights, stride)
    else:
        around = [side // 2 for side in layer.weights.shape[3:]]
        node = ops.convolution(
            node, weights, stride, [slab.before, *around], [slab.after, *around], [1, 1, 1]
        )
    if layer.bias.any():
        node = ops.add(node, np.array(layer.bias).reshape(1, -1, 1, 1, 1))
    model = openvino.Model([ops.transpose(node, np.array([0, 2, 3, 4, 1]))], [given])
    options = {
        # Left to itself, OpenVINO drops to bfloat16 on processors that have it.
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": thread_count(),
        # Or every worker on a host would crowd onto the same first cores.
        "ENABLE_CPU_PINNING": False,
    }
    return _core().compile_model(model, "CPU", options)
