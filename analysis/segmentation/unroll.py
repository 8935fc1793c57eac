"""The layers of an nnU-Net, taken one by one since OpenVINO's converter sends telemetry."""

from copy import deepcopy
from typing import Any

import numpy as np

from analysis.errors import SetupError
from analysis.segmentation.layers import Layer


def unroll(network: Any) -> list[Layer]:
    _expect([network], "PlainConvUNet")
    layers: list[Layer] = []

    def add(convolution: Any, source: int, channels: slice = np.s_[:], onto: int = 0) -> int:
        target, bias = onto or len(layers) + 1, convolution.bias
        numbers = source, target, bool(onto), convolution.stride, convolution.transposed
        values = (
            convolution.weight[:, channels].contiguous().numpy(),
            np.zeros(convolution.out_channels, np.float32) if bias is None else bias.numpy(),
            np.empty(0, np.float32),
        )
        layers.append(Layer._make((*(np.array(number, np.int32) for number in numbers), *values)))
        return target

    def add_blocks(blocks: list[Any], source: int) -> int:
        for block in blocks:
            source = add(block.conv, source)
            layers[-1] = _normalised(layers[-1], block)
        return source

    skips, decoder = [0], network.decoder
    for stage in network.encoder.stages:
        skips.append(add_blocks(_blocks(stage), skips[-1]))
    last = skips.pop()
    for upsample, stage in zip(decoder.transpconvs, decoder.stages, strict=True):
        # The first block joins two inputs. One after the other, they need not be in memory together.
        (first, *others), half = _blocks(stage), upsample.out_channels
        joined = add(first.conv, skips.pop(), np.s_[half:])
        add(first.conv, add(upsample, last), np.s_[:half], onto=joined)
        layers[-1] = _normalised(layers[-1], first)
        last = add_blocks(others, joined)
    add(decoder.seg_layers[-1], last)
    return layers


def _blocks(stage: Any) -> list[Any]:
    blocks = [module for module in deepcopy(stage).modules() if hasattr(module, "all_modules")]
    for block in blocks:
        _expect(list(block.all_modules), "Conv3d", "InstanceNorm3d", "LeakyReLU")
        block.conv.bias = None  # the normalisation would take it off again
    return blocks


def _normalised(layer: Layer, block: Any) -> Layer:
    rows = block.norm.weight.numpy(), block.norm.bias.numpy(), block.norm.eps, block.nonlin.negative_slope
    return layer._replace(norm=np.array(np.broadcast_arrays(*rows), np.float32))


def _expect(modules: list[Any], *names: str) -> None:
    if (found := tuple(type(module).__name__ for module in modules)) != names:
        raise SetupError(
            f'The fast engine cannot run {", ".join(found)}; set segmentation.engine = "totalsegmentator"'
        )
