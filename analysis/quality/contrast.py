"""Whether intravenous contrast was given, judged from the blood pool."""

import numpy as np

from analysis.findings import Contrast, Enhancement
from analysis.masks import bounding_box
from analysis.regions.derive import Outlines
from analysis.regions.names import Region
from analysis.volume import Array, Volume

# No cut-off is published. Public scans measure 41-48 HU in the aorta without contrast and 137-399 with it.
UNENHANCED_BELOW_HU = 70
ENHANCED_ABOVE_HU = 90
# A rough outline may take in calcified wall, so it settles the matter only well past the cut-off.
PLAINLY_ENHANCED_ABOVE_HU = 120
SMALLEST_VESSEL_ML = 1.0
DENSE_HU = 200
GUT = (Region.STOMACH, Region.DUODENUM, Region.PERIHEPATIC_SMALL_BOWEL, Region.PERIHEPATIC_COLON)


def judge_contrast(image: Volume, outlines: Outlines, *, agent_in_header: bool) -> Contrast:
    aorta = median_in(image, outlines.aorta, True)
    vein = median_in(image, outlines.regions.array, Region.PORTAL_SPLENIC_VEIN.number)
    measured = {name: hu for name, hu in (("aorta", aorta), ("portal vein", vein)) if hu is not None}
    evidence = [f"{name} {hu:.0f} HU" for name, hu in measured.items()]
    highest = max(measured.values(), default=0)
    if highest > ENHANCED_ABOVE_HU:
        verdict = Enhancement.ENHANCED
    elif aorta is None:
        verdict = Enhancement.DOUBTFUL
        evidence.insert(0, "the aorta was not found")
    elif agent_in_header:
        # A late phase can have washed out to nearly unenhanced values.
        verdict = Enhancement.DOUBTFUL
        evidence.insert(0, "its header records a contrast agent")
    else:
        verdict = Enhancement.UNENHANCED if highest < UNENHANCED_BELOW_HU else Enhancement.DOUBTFUL
    return Contrast(verdict=verdict, evidence=", ".join(evidence), aorta_hu=aorta, portal_vein_hu=vein)


def oral_contrast_ml(image: Volume, regions: Volume) -> float:
    """How much of the outlined gut is as dense as oral contrast."""
    box = bounding_box(regions.array) or (slice(0),)
    dense = regions.array[box][image.array[box] > DENSE_HU]
    return int(np.isin(dense, [region.number for region in GUT]).sum()) * image.voxel_ml


def median_in(image: Volume, labels: Array, label: int) -> float | None:
    box = bounding_box(labels, label) or (slice(0),)
    values = image.array[box][labels[box] == label]
    return float(np.median(values)) if values.size * image.voxel_ml >= SMALLEST_VESSEL_ML else None
