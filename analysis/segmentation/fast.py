"""The default engine: TotalSegmentator's networks and preprocessing, kept loaded and run in memory."""

from pathlib import Path
from typing import Protocol

import numpy as np

from analysis.errors import SetupError
from analysis.masks import bounding_box
from analysis.segmentation.device import uses_cuda
from analysis.segmentation.normalisation import NORMALISATIONS
from analysis.segmentation.settings import Device
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import Plan, Weights
from analysis.segmentation.zoom import zoom_image, zoom_labels, zoomed_shape
from analysis.volume import Array, Volume


class Network(Protocol):
    def classify(self, image: Array) -> Array:
        """The best class of each voxel of a normalised image that is at least one tile in size."""


class FastEngine:
    def __init__(self, weights: Weights, device: Device, cache: Path) -> None:
        for part, plan in weights.plans.items():
            if plan.normalization not in NORMALISATIONS or not np.allclose(
                plan.spacing, part.spacing, atol=1e-3
            ):
                raise SetupError(
                    f"{part.name} is planned for {plan.spacing} mm and {plan.normalization}, which the fast "
                    'engine does not do; set segmentation.engine = "totalsegmentator"'
                )
        self.weights = weights
        self._networks: dict[Part, Network]
        if uses_cuda(device):
            from analysis.segmentation.cuda import CudaNetwork

            self._networks = {part: CudaNetwork(weights, part) for part in weights.plans}
        else:
            from analysis.segmentation.cpu import CpuNetwork

            self._networks = {part: CpuNetwork(weights, part, cache) for part in weights.plans}

    def predict(self, part: Part, image: Volume) -> Array:
        # The networks see rows towards the front and columns towards the right.
        pixels = image.array[:, ::-1, ::-1]
        zoomed = zoom_image(pixels, zoomed_shape(pixels.shape, image.spacing, part.spacing))
        classes = np.zeros(zoomed.shape, np.uint8)
        if (box := bounding_box(zoomed)) is not None:  # nnU-Net crops away a border of zeros
            classes[box] = _classify(self._networks[part], self.weights.plans[part], zoomed[box])
        classes[classes > 0] += part.first_class
        return zoom_labels(self.weights.task.as_total(classes), pixels.shape)[:, ::-1, ::-1]


def _classify(network: Network, plan: Plan, image: Array) -> Array:
    image = NORMALISATIONS[plan.normalization](image, plan).transpose(plan.axes)
    lacking = np.maximum(np.subtract(plan.patch, image.shape), 0)
    before = lacking // 2
    classes = network.classify(np.pad(image, list(zip(before, lacking - before, strict=True))))
    inside = tuple(slice(start, start + size) for start, size in zip(before, image.shape, strict=True))
    return classes[inside].transpose(np.argsort(plan.axes))
