"""The regions of the contrast protocols. Two of them only approximate what their papers drew by hand."""

from collections.abc import Collection

import numpy as np
from scipy import ndimage

from analysis.masks import bounding_box, widen, within
from analysis.organs import Neighbour, Organ
from analysis.regions.names import Region
from analysis.volume import Array, Volume

SHELL_MM = 10.0
# In the portal phase, what is denser than this beside the pancreas is vessel, bowel wall or bone.
SHELL_HU = (-200, 100)
RIGHT_BRANCH_MM, CAPSULE_MM, VESSEL_MARGIN_MM, SMOOTHING_MM = 20.0, 5.0, 2.0, 1.5
LEAST_DEPARTURE_HU, DEPARTURE_DEVIATIONS = 25, 3
# The plane between the lobes runs from the vena cava towards the gallbladder, about this far right of the front.
LOBE_DEGREES = 30


def contrast_regions(image: Volume, labels: Volume, wanted: Collection[Region]) -> Volume:
    """`labels` holds class ids on the portal phase `image`. The regions of one protocol never overlap."""
    regions = np.zeros(labels.array.shape, np.uint8)
    for region, organ in ((Region.LIVER, Organ.LIVER), (Region.PANCREAS, Neighbour.PANCREAS)):
        if region in wanted:
            regions[labels.array == organ.value] = region.number
    if Region.PERIPANCREATIC_REGION in wanted and (
        box := bounding_box(labels.array, Neighbour.PANCREAS.value)
    ):
        box = widen(box, SHELL_MM, labels)
        hu, organs = image.array[box], labels.array[box]
        shell = within(organs == Neighbour.PANCREAS.value, SHELL_MM, labels.spacing) & (organs == 0)
        regions[box][shell & (hu > SHELL_HU[0]) & (hu < SHELL_HU[1])] = Region.PERIPANCREATIC_REGION.number
    if Region.RIGHT_LOBE_SLICE in wanted and (level := _right_portal_level(labels)) is not None:
        inside = _right_lobe(image.array[level], labels.array[level], labels.spacing[1:])
        regions[level][inside] = Region.RIGHT_LOBE_SLICE.number
    return labels.with_array(regions)


def _right_portal_level(labels: Volume) -> int | None:
    """Where the portal vein reaches furthest to the right."""
    if (box := bounding_box(labels.array, Organ.PORTAL_VEIN_AND_SPLENIC_VEIN.value)) is None:
        return None
    levels, _, columns = np.nonzero(labels.array[box] == Organ.PORTAL_VEIN_AND_SPLENIC_VEIN.value)
    return int(box[0].start + np.median(levels[columns * labels.spacing[2] <= RIGHT_BRANCH_MM]))


def _right_lobe(hu: Array, organs: Array, spacing: Array) -> Array:
    def beyond(mask: Array, mm: float) -> Array:
        return np.asarray(ndimage.distance_transform_edt(mask, spacing) > mm)

    lobe = beyond(ndimage.binary_fill_holes(organs == Organ.LIVER.value), CAPSULE_MM) & (
        organs == Organ.LIVER.value
    )
    landmarks = (organs == organ.value for organ in (Organ.INFERIOR_VENA_CAVA, Organ.AORTA))
    if (landmark := next((mask for mask in landmarks if mask.any()), None)) is None:
        return np.zeros(hu.shape, bool)
    centre = ndimage.center_of_mass(landmark)
    back, left = (
        (axis - at) * mm
        for axis, at, mm in zip(np.ogrid[: len(hu), : hu.shape[1]], centre, spacing, strict=True)
    )
    lobe &= left < np.minimum(back, 0) * np.tan(np.radians(LOBE_DEGREES))
    if not lobe.any():
        return np.asarray(lobe)
    # Vessels and masses are what departs from the parenchyma.
    smooth = ndimage.gaussian_filter(hu.astype(np.float32), SMOOTHING_MM / spacing)
    departure = np.abs(smooth - np.median(smooth[lobe]))
    usual = departure <= max(LEAST_DEPARTURE_HU, DEPARTURE_DEVIATIONS * 1.4826 * np.median(departure[lobe]))
    return np.asarray(lobe & beyond(usual, VESSEL_MARGIN_MM))
