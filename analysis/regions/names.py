"""What the regions are called."""

from enum import StrEnum

# Raise this whenever the same organ labels would give other regions: trained models are tied to it.
REGION_RULE = 1


class Region(StrEnum):
    LIVER = "liver"
    SPLEEN = "spleen"
    PORTAL_SPLENIC_VEIN = "portal_splenic_vein"
    INFERIOR_VENA_CAVA = "inferior_vena_cava"
    ESOPHAGOGASTRIC_JUNCTION = "esophagogastric_junction"
    STOMACH = "stomach"
    DUODENUM = "duodenum"
    PERIHEPATIC_SMALL_BOWEL = "perihepatic_small_bowel"
    PERIHEPATIC_COLON = "perihepatic_colon"
    RIGHT_LOBE_SLICE = "right_lobe_slice"
    PANCREAS = "pancreas"
    PERIPANCREATIC_REGION = "peripancreatic_region"

    @property
    def number(self) -> int:
        """The region's value in a region map."""
        return list(Region).index(self) + 1

    @property
    def is_flat(self) -> bool:
        """One slice, whose volume only reflects the slice's thickness."""
        return self is Region.RIGHT_LOBE_SLICE

    @property
    def words(self) -> str:
        """The name as it stands in a sentence."""
        return self.value.replace("portal_splenic", "portal and splenic").replace("_", " ")


# Those of an unenhanced abdomen.
NINE_REGIONS = tuple(Region)[:9]
