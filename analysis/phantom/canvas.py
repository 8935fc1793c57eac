"""The image and labels of a phantom while its organs are being placed."""

from enum import IntEnum

import numpy as np
from scipy import ndimage

from analysis.phantom.shapes import Grid, Solid, smooth_max
from analysis.volume import Array


class Label(IntEnum):
    """The phantom's structures, with TotalSegmentator's `total` names and ids."""

    SPLEEN = 1
    KIDNEY_RIGHT = 2
    KIDNEY_LEFT = 3
    GALLBLADDER = 4
    LIVER = 5
    STOMACH = 6
    PANCREAS = 7
    LUNG_LOWER_LOBE_LEFT = 11
    LUNG_LOWER_LOBE_RIGHT = 14
    ESOPHAGUS = 15
    SMALL_BOWEL = 18
    DUODENUM = 19
    COLON = 20
    VERTEBRAE_L1 = 31  # the ids of its neighbours count up towards the head
    HEART = 51
    AORTA = 52
    INFERIOR_VENA_CAVA = 63
    PORTAL_VEIN_AND_SPLENIC_VEIN = 64
    AUTOCHTHON_LEFT = 86
    AUTOCHTHON_RIGHT = 87
    ILIOPSOAS_LEFT = 88
    ILIOPSOAS_RIGHT = 89
    RIB_LEFT_1 = 92  # the ids of the other ribs count up towards the feet
    RIB_RIGHT_1 = 104


class Canvas:
    """`room` is the distance to whatever has been placed, so that a later organ moulds itself around it."""

    def __init__(self, grid: Grid, spacing: tuple[float, float, float]) -> None:
        self.grid = grid
        self.spacing = spacing
        self.hu: Array = np.empty(grid.shape, dtype=np.float32)
        self.room: Array = np.empty(grid.shape, dtype=np.float32)
        self.labels: Array = np.zeros(grid.shape, dtype=np.uint8)
        self.voxel_ml = float(np.prod(spacing)) / 1000
        self.edge_mm = self.voxel_ml ** (1 / 3) * 10

    def fit(self, solid: Solid, gap: float = 2.0, blend: float = 3.0) -> Solid:
        """The part of a solid that lies in the abdomen and `gap` millimetres clear of everything placed."""
        return Solid(solid.box, smooth_max(solid.field, gap - self.room[solid.box], blend))

    def fill(self, solid: Solid, volume_ml: float, gap: float, blend: float) -> Solid:
        """Like `fit`, but swells or shrinks the solid until it holds a given volume, in one piece."""
        barrier = gap - self.room[solid.box]
        # Rounding the edges costs volume, and only voxels in open space can make up for it.
        open_space = barrier < 0
        own, around = solid.field[open_space], barrier[open_space]
        wanted = volume_ml / self.voxel_ml
        low, high = -40.0, 60.0
        for _ in range(11):
            swell = (low + high) / 2
            too_small = np.count_nonzero(smooth_max(own - swell, around, blend) < 0) < wanted
            low, high = (swell, high) if too_small else (low, swell)
        field = smooth_max(solid.field - low, barrier, blend)
        pieces, _ = ndimage.label(field < 0)
        largest = np.bincount(pieces[pieces > 0]).argmax()
        field[(pieces > 0) & (pieces != largest)] = self.edge_mm
        return Solid(solid.box, field)

    def shade(self, solid: Solid, hu: float | Array) -> None:
        """Sets the attenuation, mixing it with what lies beneath in the voxels on the surface."""
        cover = (0.5 - solid.field / self.edge_mm).clip(0, 1)
        self.hu[solid.box] += cover * (hu - self.hu[solid.box])

    def place(self, solid: Solid, label: int, hu: float | Array) -> None:
        self.shade(solid, hu)
        self.labels[solid.box][solid.field < 0] = label
        np.minimum(self.room[solid.box], solid.field, out=self.room[solid.box])
