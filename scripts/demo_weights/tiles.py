"""Phantoms cut into the tiles that a network learns from."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from analysis.phantom.canvas import Label
from analysis.phantom.scan import Phantom
from analysis.scan_kinds import Modality
from analysis.volume import Array, Box
from scripts.demo_weights.designs import DEVIATION_HU, HIGHEST_HU, LOWEST_HU, MEAN_HU, Design

# Tests and the demo use small seeds, so the networks never saw their patients.
FIRST_SEED = 1_000_000


@dataclass(frozen=True)
class Scan:
    """Axes run to the head, the front and the right, which is how nnU-Net reads a RAS image."""

    image: torch.Tensor
    labels: torch.Tensor
    spacing: Array
    boxes: list[Box]

    @classmethod
    def of(cls, phantom: Phantom, device: str = "cpu") -> "Scan":
        image, labels = (volume.array[:, ::-1, ::-1].copy() for volume in (phantom.image, phantom.labels))
        pixels, classes = (torch.as_tensor(array, device=device) for array in (image, labels))
        return cls(pixels, classes, phantom.image.spacing, ndimage.find_objects(labels))

    def around(self, labels: list[Label], margin_mm: Array | float) -> tuple[Array, Array]:
        ends = np.array([[(side.start, side.stop) for side in self.boxes[label - 1]] for label in labels])
        margin = np.broadcast_to(margin_mm, (2, 3)) / self.spacing
        low, high = ends[..., 0].min(axis=0) - margin[0], ends[..., 1].max(axis=0) + margin[1]
        return np.maximum(low, 0).astype(int), np.minimum(high, self.image.shape).astype(int)


def nearest(labels: torch.Tensor, shape: list[int]) -> torch.Tensor:
    for axis, size in enumerate(shape):
        index = torch.linspace(0, labels.shape[axis] - 1, size, device=labels.device)
        labels = labels.index_select(axis, index.round().long())
    return labels


def prepare(design: Design, image: torch.Tensor, zoom: Array) -> torch.Tensor:
    """Resamples corner to corner and normalises, as TotalSegmentator and nnU-Net do."""
    shape = np.maximum(np.round(zoom * image.shape), 1).astype(int).tolist()
    zoomed = functional.interpolate(image[None, None].float(), shape, mode="trilinear", align_corners=True)[
        0, 0
    ]
    if design.modality is Modality.MR:
        return (zoomed - zoomed.mean()) / zoomed.std()
    return (zoomed.clamp(LOWEST_HU, HIGHEST_HU) - MEAN_HU) / DEVIATION_HU


def random_crop(design: Design, scan: Scan, rng: np.random.Generator) -> Box:
    """A box around some organs, in a scan that may stop at any level."""
    low, high = np.zeros(3, dtype=int), np.array(scan.image.shape)
    if design.boxed and rng.random() < design.boxed:
        chosen = [design.known[0], *(label for label in design.known[1:] if rng.random() < 0.5)]
        chosen = chosen if rng.random() < 0.85 else [design.known[rng.integers(len(design.known))]]
        low, high = scan.around(chosen, rng.uniform(12, 48, (2, 3)))
        if rng.random() < 0.5:
            (low[0], *_), (high[0], *_) = scan.around([Label.LIVER], rng.uniform(0, 70, (2, 3)))
    if rng.random() < 0.4:
        length = min(round(rng.uniform(24, 260) / scan.spacing[0]), len(scan.image))
        low[0] = np.clip(rng.integers(len(scan.image)) - length // 2, 0, len(scan.image) - length)
        high[0] = low[0] + length
    return tuple(map(slice, low.tolist(), high.tolist()))


def random_tile(design: Design, scan: Scan, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    box = random_crop(design, scan, rng)
    pixels = scan.image[box] + rng.normal(0, 4)
    if rng.random() < 0.25:
        pixels += rng.uniform(0, 20) * torch.randn_like(pixels)
    image = prepare(design, pixels, scan.spacing / design.part.spacing * rng.uniform(0.96, 1.04, 3))
    labels = nearest(scan.labels[box], list(image.shape))
    padding: list[int] = []
    for size in reversed(image.shape):
        # Negative padding crops. Inference mostly puts tiles at the ends of a box, and centres a small one.
        share = np.clip(rng.uniform(-0.5, 1.5), 0, 1) if size > design.patch else rng.choice([0.5, 0.5, 0])
        before = int((design.patch - size) * share)
        padding += [before, design.patch - size - before]
    return functional.pad(image, padding), functional.pad(labels, padding)
