"""The interface of the two segmentation engines."""

from pathlib import Path
from typing import Protocol

from analysis.segmentation.settings import Device, EngineName
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import Weights
from analysis.volume import Array, Volume


class Engine(Protocol):
    weights: Weights

    def predict(self, part: Part, image: Volume) -> Array:
        """One network's `total` class ids for each voxel of an image in the standard orientation."""


def open_engine(name: EngineName, weights: Weights, device: Device, cache: Path) -> Engine:
    # Each engine's libraries take seconds to import, so only the chosen one is.
    if name is EngineName.FAST:
        from analysis.segmentation.fast import FastEngine

        return FastEngine(weights, device, cache)
    from analysis.segmentation.reference import TotalSegmentatorEngine

    return TotalSegmentatorEngine(weights, device)
