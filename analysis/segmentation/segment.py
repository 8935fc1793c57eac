"""Finding the organs: a coarse look at the whole scan, then each fine network on the box that it needs."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import Declined, Irrelevant
from analysis.masks import bounding_box
from analysis.regions.derive import Outlines, derive_regions
from analysis.regions.islands import drop_islands
from analysis.regions.names import Region
from analysis.segmentation.boxes import grow_where_touched, plan_box
from analysis.segmentation.engine import Engine
from analysis.segmentation.tasks import ORGANS, VESSELS, Part
from analysis.volume import Array, Box, Volume

SURVEY_MM = 3.0
LEAST_LIVER_ML = 100.0
FIRST_GROWTH_MM = 30.0
LONGEST_SIDE_MM = 2500.0
VEINS = (Region.PORTAL_SPLENIC_VEIN.number, Region.INFERIOR_VENA_CAVA.number)


@dataclass(frozen=True)
class Survey:
    """The coarse network's outlines and the image, both on every `stride`-th voxel of the scan."""

    image: Volume
    outlines: Outlines
    stride: tuple[int, ...]

    def box_of(self, part: Part) -> Box | None:
        """Where a network's regions lie on the scan's own grid."""
        wanted = _wanted(part, self.outlines.regions.array)
        box = bounding_box(wanted if part is ORGANS else wanted | self.outlines.aorta)
        if box is None:
            return None
        return tuple(
            slice(max((side.start - 1) * step + 1, 0), side.stop * step)
            for side, step in zip(box, self.stride, strict=True)
        )


@dataclass(frozen=True)
class Segmentation:
    """`labels` holds `Organ` ids. Bowel, esophagus and the great vessels end where their box does."""

    labels: Volume
    outlines: Outlines
    boxes: dict[Part, Box]


def survey(engine: Engine, image: Volume) -> Survey:
    """`image` is in the standard orientation. Raises Declined if it shows no liver."""
    longest = (image.spacing * image.array.shape).max()
    if longest > LONGEST_SIDE_MM:
        raise Declined(f"it measures {longest:.0f} mm along one side; the limit is {LONGEST_SIDE_MM:.0f} mm")
    stride = tuple(np.maximum(SURVEY_MM // image.spacing, 1).astype(int).tolist())
    every = tuple(slice(None, None, step) for step in stride)
    coarse = Volume(image.array[every], image.affine * [*stride, 1])
    found = engine.predict(engine.weights.task.scout, image)[every].copy()
    outlines = derive_regions(drop_islands(coarse.with_array(found)))
    if np.count_nonzero(outlines.regions.array == Region.LIVER.number) * coarse.voxel_ml < LEAST_LIVER_ML:
        raise Irrelevant("it does not show the liver")
    return Survey(coarse, outlines, stride)


def segment(engine: Engine, image: Volume, rough: Survey) -> Segmentation:
    found = {part: rough.box_of(part) or rough.box_of(ORGANS) for part in engine.weights.task.fine}
    boxes = {
        part: plan_box(box, image, part, engine.weights.plans[part]) for part, box in found.items() if box
    }
    predicted: dict[Part, Array] = {}
    growth = FIRST_GROWTH_MM
    while True:
        merged = np.zeros(image.array.shape, np.uint8)
        for part, box in boxes.items():
            if part not in predicted:
                predicted[part] = engine.predict(part, image.crop(box))
            # As in TotalSegmentator, a later part overwrites an earlier one.
            np.copyto(merged[box], predicted[part], where=predicted[part] > 0)
        labels = drop_islands(image.with_array(merged))
        del merged  # as large as the scan
        outlines = derive_regions(labels)

        # The coarse network sometimes cuts an organ short, which shows as a region that reaches its box.
        for part, box in boxes.items():
            grown = grow_where_touched(box, _wanted(part, outlines.regions.array[box]), growth, image)
            if grown != box:
                boxes[part] = grown
                del predicted[part]
        if len(predicted) == len(boxes):
            return Segmentation(labels, outlines, boxes)
        growth *= 2


def _wanted(part: Part, regions: Array) -> Array:
    if part not in (ORGANS, VESSELS):
        return np.asarray(regions > 0)
    veins = (regions == VEINS[0]) | (regions == VEINS[1])
    return np.asarray(veins if part is VESSELS else (regions > 0) & ~veins)
