"""From organ labels to the nine disjoint regions."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_dilation

from analysis.masks import bounding_box, distance_to, widen, within
from analysis.organs import Organ
from analysis.regions.names import Region
from analysis.volume import Array, Volume

PERIHEPATIC_MM = 30.0
JUNCTION_MM = 20.0
# Networks often leave a few unlabelled millimetres between esophagus and stomach.
WIDEST_JUNCTION_GAP_MM = 10.0

AS_SEGMENTED = {
    Organ.LIVER: Region.LIVER,
    Organ.SPLEEN: Region.SPLEEN,
    Organ.DUODENUM: Region.DUODENUM,
    Organ.STOMACH: Region.STOMACH,
    Organ.PORTAL_VEIN_AND_SPLENIC_VEIN: Region.PORTAL_SPLENIC_VEIN,
}
NEAR_LIVER = {Organ.SMALL_BOWEL: Region.PERIHEPATIC_SMALL_BOWEL, Organ.COLON: Region.PERIHEPATIC_COLON}


@dataclass(frozen=True)
class Outlines:
    """`regions` holds each `Region.number`. `aorta` is a mask at the liver's levels, to judge contrast."""

    regions: Volume
    aorta: Array


def derive_regions(labels: Volume) -> Outlines:
    """`labels` is in the standard orientation, holds `Organ` ids and has had its islands dropped."""
    # Pages of zeros that are never written cost no memory, which matters for a scan of thousands of slices.
    regions, aorta = (np.zeros(labels.array.shape, kind) for kind in (np.uint8, bool))
    if box := bounding_box(labels.array):
        _derive(labels.crop(box), regions[box], aorta[box])
    return Outlines(labels.with_array(regions), aorta)


def _derive(labels: Volume, regions: Array, aorta: Array) -> None:
    organs = labels.array
    for organ, region in AS_SEGMENTED.items():
        regions[organs == organ.value] = region.number
    _mark_junction(labels, regions)

    liver = bounding_box(organs, Organ.LIVER.value)
    if liver is not None:
        levels = liver[0]
        aorta[levels] = organs[levels] == Organ.AORTA.value
        regions[levels][organs[levels] == Organ.INFERIOR_VENA_CAVA.value] = Region.INFERIOR_VENA_CAVA.number
        shell = widen(liver, PERIHEPATIC_MM, labels)
        near = within(organs[shell] == Organ.LIVER.value, PERIHEPATIC_MM, labels.spacing)
        for organ, region in NEAR_LIVER.items():
            regions[shell][near & (organs[shell] == organ.value)] = region.number


def _mark_junction(labels: Volume, regions: Array) -> None:
    box = bounding_box(labels.array, Organ.ESOPHAGUS.value)
    if box is None:
        return
    box = widen(box, JUNCTION_MM + WIDEST_JUNCTION_GAP_MM, labels)
    esophagus, stomach = (labels.array[box] == organ.value for organ in (Organ.ESOPHAGUS, Organ.STOMACH))
    if not stomach.any():
        return
    meeting = binary_dilation(stomach, mask=esophagus) & esophagus
    if not meeting.any():
        gaps = distance_to(stomach, labels.spacing)
        narrowest = gaps[esophagus].min()
        if narrowest > WIDEST_JUNCTION_GAP_MM:
            return
        meeting = esophagus & (gaps == narrowest)
    junction = (esophagus | stomach) & within(meeting, JUNCTION_MM, labels.spacing)
    regions[box][junction] = Region.ESOPHAGOGASTRIC_JUNCTION.number
