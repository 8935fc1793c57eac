"""Bounds that catch a failed outline.

They are engineering limits, set wide of what disease does to an adult's organs. They are no normal ranges.
"""

from typing import NamedTuple

from analysis.regions.names import Region


class Bounds(NamedTuple):
    least_ml: float
    most_ml: float
    least_hu: float = -1024
    most_hu: float = 3071


BOUNDS = {
    Region.LIVER: Bounds(400, 7000, -40, 160),
    Region.SPLEEN: Bounds(15, 6000, 10, 110),
    Region.PORTAL_SPLENIC_VEIN: Bounds(0, 300, -30),
    Region.INFERIOR_VENA_CAVA: Bounds(0, 400, -30),
    Region.ESOPHAGOGASTRIC_JUNCTION: Bounds(0, 300),
    Region.STOMACH: Bounds(0, 5000),
    Region.DUODENUM: Bounds(0, 600),
    Region.PERIHEPATIC_SMALL_BOWEL: Bounds(0, 2000),
    Region.PERIHEPATIC_COLON: Bounds(0, 2000),
    Region.RIGHT_LOBE_SLICE: Bounds(0, 500),
    Region.PANCREAS: Bounds(10, 600),
    Region.PERIPANCREATIC_REGION: Bounds(1, 5000),
}
SLICE_CM2 = (10, 300)


def implausibility(region: Region, volume_ml: float, mean_hu: float | None, *, partial: bool) -> str | None:
    """Why an outline cannot be right, or None if it can. Give `mean_hu` only for unenhanced CT."""
    bounds = BOUNDS[region]
    if volume_ml > bounds.most_ml or (volume_ml < bounds.least_ml and not partial):
        return f"the {region.words} outline is implausible (a volume of {volume_ml:.0f} mL)"
    if mean_hu is not None and not bounds.least_hu <= mean_hu <= bounds.most_hu:
        return f"the {region.words} outline is implausible (a mean of {mean_hu:.0f} HU)"
    return None


def implausible_slice(slices: int, area_cm2: float) -> str | None:
    if slices > 1:
        return f"the right lobe slice is drawn over {slices} slices, not on one"
    fits = SLICE_CM2[0] <= area_cm2 <= SLICE_CM2[1]
    return None if fits else f"the right lobe slice is implausible (an area of {area_cm2:.0f} cm2)"
