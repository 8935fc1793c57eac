"""Running a network on an NVIDIA GPU, in float32 on torch."""

from itertools import product

import numpy as np
import torch

from analysis.segmentation.checkpoint import load_network
from analysis.segmentation.tasks import Part
from analysis.segmentation.tiles import tile_starts, tile_weights
from analysis.segmentation.weights import Weights
from analysis.volume import Array


class CudaNetwork:
    def __init__(self, weights: Weights, part: Part, device: str = "cuda") -> None:
        self._patch = weights.plans[part].patch
        self._tile_weights = torch.from_numpy(tile_weights(self._patch)).to(device)
        self._network = load_network(weights, part).to(device)

    def classify(self, image: Array) -> Array:
        starts = (tile_starts(size, patch) for size, patch in zip(image.shape, self._patch, strict=True))
        # cuDNN's default, TF32, keeps ten bits of mantissa; fixed algorithms make masks repeatable.
        exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
        with torch.inference_mode(), exact:
            pixels = torch.from_numpy(image).to(self._tile_weights.device)
            scores = pixels.new_zeros((self._network.decoder.seg_layers[-1].out_channels, *image.shape))
            for corner in product(*starts):
                box = tuple(
                    slice(start, start + size) for start, size in zip(corner, self._patch, strict=True)
                )
                scores[:, *box].addcmul_(self._network(pixels[None, None, *box])[0], self._tile_weights)
            return np.asarray(scores.argmax(0).to(torch.uint8).cpu())
