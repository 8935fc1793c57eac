"""The classes of TotalSegmentator's `total` task that the product uses."""

from enum import IntEnum


class Organ(IntEnum):
    """Values are the `total` class ids; names, in lower case, are the class names."""

    SPLEEN = 1
    LIVER = 5
    STOMACH = 6
    ESOPHAGUS = 15
    SMALL_BOWEL = 18
    DUODENUM = 19
    COLON = 20
    AORTA = 52
    INFERIOR_VENA_CAVA = 63
    PORTAL_VEIN_AND_SPLENIC_VEIN = 64


class Neighbour(IntEnum):
    """Further classes that are kept where the organs' box holds them. They decide no box."""

    KIDNEY_RIGHT = 2
    KIDNEY_LEFT = 3
    GALLBLADDER = 4
    PANCREAS = 7


# SNOMED CT value and meaning, as TotalSegmentator's own mapping gives them.
SNOMED = {
    Organ.SPLEEN: ("78961009", "Spleen"),
    Organ.LIVER: ("10200004", "Liver"),
    Organ.STOMACH: ("69695003", "Stomach"),
    Organ.ESOPHAGUS: ("32849002", "Esophagus"),
    Organ.SMALL_BOWEL: ("30315005", "Small intestine"),
    Organ.DUODENUM: ("38848004", "Duodenum"),
    Organ.COLON: ("71854001", "Colon"),
    Organ.AORTA: ("15825003", "Aorta"),
    Organ.INFERIOR_VENA_CAVA: ("64131007", "Inferior vena cava"),
    Organ.PORTAL_VEIN_AND_SPLENIC_VEIN: ("110765007", "Portal vein and splenic vein"),
}
