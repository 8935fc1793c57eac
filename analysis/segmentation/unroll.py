"""The layers of an nnU-Net, taken one by one since OpenVINO's converter sends telemetry."""

from typing import Any

import numpy as np
from torch import nn

from analysis.errors import SetupError
from analysis.segmentation.layers import Layer


def unroll(network: Any) -> list[Layer]:
    _expect([network], "PlainConvUNet")
    layers: list[Layer] = []

    def add_stage(stage: nn.Module, *skip: int) -> int:
        for block in (module for module in stage.modules() if hasattr(module, "all_modules")):
            _expect(list(block.all_modules), "Conv3d", "InstanceNorm3d", "LeakyReLU")
            layers.append(_normalised(_layer(block.conv, len(layers), *skip), block.norm, block.nonlin))
            skip = ()
        return len(layers)

    skips, decoder = [add_stage(stage) for stage in network.encoder.stages], network.decoder
    for upsample, stage, skip in zip(decoder.transpconvs, decoder.stages, skips[-2::-1], strict=True):
        layers.append(_layer(upsample, len(layers)))
        add_stage(stage, skip)
    return [*layers, _layer(decoder.seg_layers[-1], len(layers))]


def _layer(convolution: Any, *inputs: int) -> Layer:
    bias = convolution.bias
    return Layer(
        inputs=np.array(inputs, np.int32),
        weights=np.stack(np.split(convolution.weight.numpy(), len(inputs), axis=1)),
        bias=np.zeros(convolution.out_channels, np.float32) if bias is None else bias.numpy(),
        stride=np.array(convolution.stride, np.int32),
        upsamples=np.array(convolution.transposed, np.int32),
        norm=np.empty(0, np.float32),
    )


def _normalised(layer: Layer, norm: Any, relu: Any) -> Layer:
    """The bias goes, since the normalisation would take it off again."""
    rows = np.broadcast_arrays(norm.weight.numpy(), norm.bias.numpy(), norm.eps, relu.negative_slope)
    return layer._replace(bias=np.zeros_like(layer.bias), norm=np.array(rows, np.float32))


def _expect(modules: list[Any], *names: str) -> None:
    if (found := tuple(type(module).__name__ for module in modules)) != names:
        raise SetupError(
            f'The fast engine cannot run {", ".join(found)}; set segmentation.engine = "totalsegmentator"'
        )
