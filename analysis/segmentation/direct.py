"""Any convolution, in float32 on OpenVINO."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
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
        made, stride, reach = layer.output_shape(shape), int(layer.stride[0]), layer.weights.shape[3] // 2
        values = len(layer.inputs) * math.prod(shape) + math.prod(made)
        # The first, the last and the other slabs each keep a copy of the weights.
        count = math.ceil(values / max(SLAB_VALUES, 4 * layer.weights.size))
        self._cuts = []
        for part in slabs(min(shape[0], made[0]), count):
            if layer.upsamples:
                cut = (
                    Slab((part.stop - part.start, *shape[1:])),
                    part,
                    np.s_[part.start * stride : part.stop * stride],
                )
            else:
                low, high = part.start * stride - reach, (part.stop - 1) * stride + reach + 1
                read = slice(max(low, 0), min(high, shape[0]))
                cut = (
                    Slab((read.stop - read.start, *shape[1:]), read.start - low, high - read.stop),
                    read,
                    part,
                )
            self._cuts.append(cut)
        self._models = {slab: _compiled(layer, slab) for slab in {slab for slab, *_ in self._cuts}}

    def between(self, inputs: Sequence[Array], out: Array) -> Callable[[], None]:
        requests = {slab: model.create_infer_request() for slab, model in self._models.items()}

        def run() -> None:
            for slab, read, written in self._cuts:
                requests[slab].set_output_tensor(openvino.Tensor(out[None, written], shared_memory=True))
                requests[slab].infer(
                    [one[None, read] for one in inputs], share_inputs=True, share_outputs=True
                )

        return run


def _compiled(layer: Layer, slab: Slab) -> Any:
    """OpenVINO's operations have the channels first, but it works with them last, so it transposes nothing."""

    def convolve(given: Any, weights: Array) -> Any:
        node, shared = (
            ops.transpose(given, np.array([0, 4, 1, 2, 3])),
            ops.constant(weights, shared_memory=True),
        )
        if layer.upsamples:
            return ops.convolution_backprop_data(node, shared, stride)
        around = [side // 2 for side in weights.shape[3:]]
        return ops.convolution(node, shared, stride, [slab.before, *around], [slab.after, *around], [1, 1, 1])

    inputs, stride = (
        [ops.parameter([1, *slab.shape], np.float32) for _ in layer.inputs],
        layer.stride.tolist(),
    )
    node = reduce(ops.add, map(convolve, inputs, layer.weights))
    if layer.bias.any():
        node = ops.add(node, np.array(layer.bias).reshape(1, -1, 1, 1, 1))
    model = openvino.Model([ops.transpose(node, np.array([0, 2, 3, 4, 1]))], inputs)
    # Left to itself, OpenVINO drops to bfloat16 on processors that have it.
    options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": thread_count()}
    return _core().compile_model(model, "CPU", options)
