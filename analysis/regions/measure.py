"""Volume and attenuation of each region, with the checks on its outline."""

from analysis.findings import Measurement
from analysis.masks import bounding_box
from analysis.protocol import UNENHANCED_ABDOMEN, Protocol
from analysis.quality.coverage import is_cut
from analysis.quality.plausibility import implausibility, implausible_slice
from analysis.regions.names import Region
from analysis.scan_kinds import Modality
from analysis.volume import Volume

# The liver bounds the first three. What is left of a cut stomach is often outlined short of the scan's edge.
CUT_WITH_LIVER = (
    *(Region.INFERIOR_VENA_CAVA, Region.PERIHEPATIC_SMALL_BOWEL, Region.PERIHEPATIC_COLON),
    *(Region.STOMACH, Region.ESOPHAGOGASTRIC_JUNCTION),
)


def measure_regions(
    image: Volume, regions: Volume, protocol: Protocol = UNENHANCED_ABDOMEN
) -> tuple[Measurement, ...]:
    """A region that is empty is left out: it is missing, not zero."""
    measurements: list[Measurement] = []
    leftwards: dict[Region, int] = {}
    for region in protocol.regions:
        box = bounding_box(regions.array, region.number)
        if box is None:
            continue
        mask = regions.array[box] == region.number
        values = image.array[box][mask]
        volume_ml = values.size * image.voxel_ml
        mean_hu = float(values.mean()) if protocol.modality is Modality.CT else None
        liver_is_cut = any(found.partial for found in measurements if found.region is Region.LIVER)
        partial = (liver_is_cut and region in CUT_WITH_LIVER) or is_cut(image, box, mask)
        doubt = implausibility(
            region, volume_ml, mean_hu if protocol == UNENHANCED_ABDOMEN else None, partial=partial
        )
        if region is Region.RIGHT_LOBE_SLICE:
            doubt = implausible_slice(len(mask), 10 * volume_ml / image.spacing[0])
        leftwards[region] = box[2].start + box[2].stop
        if region is Region.SPLEEN and leftwards[region] <= leftwards.get(Region.LIVER, -1):
            doubt = "the spleen outline lies to the right of the liver, so the scan may be mirrored"
        measurements.append(
            Measurement(
                region=region, volume_ml=volume_ml, mean_hu=mean_hu, partial=partial, implausible=doubt
            )
        )
    return tuple(measurements)
