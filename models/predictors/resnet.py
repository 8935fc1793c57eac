"""What a ResNet-18 sees in the liver's slices. It is built from its stored weights, so it needs no model hub."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torchvision.models import resnet18

from analysis.errors import Declined
from analysis.volume import Array
from models.predictors.packing import unpack

SLICE_SHAPE = (3, 224, 224)
IMAGENET_MEAN, IMAGENET_SD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[
    ..., None, None
]
BATCH = 8


def describe(slices: Array, weights: bytes, prefix: str, device: str = "cpu") -> dict[str, float]:
    """The 512 outputs of the last convolutions, each averaged over the slices."""
    if slices.dtype != np.uint8 or slices.shape[1:] != SLICE_SHAPE or not len(slices):
        raise Declined(
            f"the slices are {slices.dtype} of shape {slices.shape}, not uint8 of n × 3 × 224 × 224"
        )
    images = torch.from_numpy((slices / np.float32(255) - IMAGENET_MEAN) / IMAGENET_SD)
    network = _network(weights, device)
    # Without TF32, a GPU in training gives what a CPU gives in the node.
    with (
        torch.inference_mode(),
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
    ):
        outputs = torch.cat([network(batch.to(device)) for batch in images.split(BATCH)]).mean(dim=0)
    return {f"{prefix}_{index:03d}": value for index, value in enumerate(outputs.tolist())}


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


@lru_cache(maxsize=1)
def _network(weights: bytes, device: str) -> Any:
    network = resnet18()
    network.fc = torch.nn.Identity()
    network.load_state_dict({name: torch.from_numpy(array) for name, array in unpack(weights).items()})
    return network.eval().to(device)
