"""An nnU-Net as an OpenVINO graph, written layer by layer since OpenVINO's converter sends telemetry."""

from functools import reduce
from typing import Any

import numpy as np
from torch import nn

from analysis.errors import SetupError
from analysis.segmentation.runtime import openvino, ops


def to_openvino(network: Any, patch: tuple[int, ...]) -> Any:
    if type(network).__name__ != "PlainConvUNet":
        raise _unsupported(network)
    tile = ops.parameter([1, 1, *patch], np.float32)
    node, skips = tile, []
    for stage in network.encoder.stages:
        node = _apply(stage, node)
        skips.append(node)
    decoder = network.decoder
    for upsample, stage, skip in zip(decoder.transpconvs, decoder.stages, skips[-2::-1], strict=True):
        node = _apply(stage, [_apply(upsample, node), skip])
    # OpenVINO works with the channels last, so this spares it a copy.
    return openvino.Model(
        [ops.transpose(_apply(decoder.seg_layers[-1], node), np.array([0, 2, 3, 4, 1]))], [tile]
    )


def _apply(layer: Any, node: Any) -> Any:
    if isinstance(layer, nn.Sequential):
        for child in layer:
            node = _apply(child, node)
        return node
    for container in ("convs", "all_modules"):
        if hasattr(layer, container):
            return _apply(getattr(layer, container), node)
    if isinstance(layer, nn.LeakyReLU):
        return ops.prelu(node, np.array([layer.negative_slope], np.float32))
    if isinstance(layer, nn.InstanceNorm3d):
        mean = _mean(node)
        variance = ops.add(_mean(ops.squared_difference(node, mean)), np.float32(layer.eps))
        scale = ops.multiply(ops.power(variance, np.float32(-0.5)), _per_channel(layer.weight))
        node = ops.multiply(ops.subtract(node, mean), scale)
    elif isinstance(layer, nn.Conv3d):
        node = _convolve(layer, node if isinstance(node, list) else [node])
    elif isinstance(layer, nn.ConvTranspose3d):
        node = ops.convolution_backprop_data(node, layer.weight.numpy(), layer.stride)
    else:
        raise _unsupported(layer)
    return node if layer.bias is None else ops.add(node, _per_channel(layer.bias))


def _convolve(layer: Any, parts: list[Any]) -> Any:
    """As over the parts joined along their channels, without the memory that joining them takes."""
    weights = np.split(layer.weight.numpy(), np.cumsum([part.shape[1] for part in parts])[:-1], axis=1)
    geometry = layer.stride, layer.padding, layer.padding, layer.dilation
    found = (ops.convolution(part, own.copy(), *geometry) for part, own in zip(parts, weights, strict=True))
    return reduce(ops.add, found)


def _mean(node: Any) -> Any:
    """Each channel's mean, one axis at a time.

    OpenVINO's own normalisation sums two million float32 values in an order that depends on the number of
    threads, which moves borders by a voxel here and there. This gives the same bits on any number.
    """
    for axis in (2, 1, 0):
        window = [size if other == axis else 1 for other, size in enumerate(list(node.shape)[2:])]
        node = ops.avg_pool(node, window, [0, 0, 0], [0, 0, 0], window, False)
    return node


def _per_channel(values: Any) -> Any:
    return values.numpy().reshape(1, -1, 1, 1, 1)


def _unsupported(layer: Any) -> SetupError:
    return SetupError(
        f'The fast engine cannot run a {type(layer).__name__}; set segmentation.engine = "totalsegmentator"'
    )
