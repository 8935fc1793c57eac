"""Coded concepts and colours of the result objects."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from analysis.organs import SNOMED, Organ
from analysis.regions.derive import AS_SEGMENTED, NEAR_LIVER
from analysis.regions.names import Region
from models.risk import Risk

PRIVATE_SCHEME = "99HEPANODE"
REPORT_TITLE = Code("REPORT", PRIVATE_SCHEME, "Hepanode organ and risk report")
CAVEAT = Code("CAVEAT", PRIVATE_SCHEME, "Caveat")
REPLACES = Code("REPLACES", PRIVATE_SCHEME, "Updated result")
INTERPRETATION = Code("INTERPRETATION", PRIVATE_SCHEME, "How to read it")
DRIVERS = Code("DRIVERS", PRIVATE_SCHEME, "What drives the estimate")
REGIONS = Code("REGIONS", PRIVATE_SCHEME, "Volume and mean attenuation")
SCORES = Code("SCORES", PRIVATE_SCHEME, "Clinical scores")
VALUES = Code("VALUES", PRIVATE_SCHEME, "Clinical values used")
CHANGE = Code("CHANGE", PRIVATE_SCHEME, "Change since the earlier study")
POPULATION = Code("POPULATION", PRIVATE_SCHEME, "Population criteria")
PROVENANCE = Code("PROVENANCE", PRIVATE_SCHEME, "Made by")
INTENDED_USE = Code("USE", PRIVATE_SCHEME, "Intended use")
# To a radiologist, "partial volume" is an artefact.
PARTIAL_VOLUME = Code("PARTIALVOLUME", PRIVATE_SCHEME, "Partial organ volume (cut off by the scan)")
VOLUME_RATIO = Code("LSRATIO", PRIVATE_SCHEME, "Liver to spleen volume ratio")
ATTENUATION_DIFFERENCE = Code("LSDIFFERENCE", PRIVATE_SCHEME, "Liver minus spleen attenuation")
RIGHT_LOBE_SLICE = Code("RIGHTLOBESLICE", PRIVATE_SCHEME, "Right lobe of liver, one slice")
PERIPANCREATIC_REGION = Code("PERIPANCREATIC", PRIVATE_SCHEME, "Peripancreatic region")
PERIHEPATIC_SMALL_BOWEL = Code("PERIHEPATICSB", PRIVATE_SCHEME, "Small bowel near the liver")
PERIHEPATIC_COLON = Code("PERIHEPATICCOLON", PRIVATE_SCHEME, "Colon near the liver")
CAVA_AT_LIVER = Code("IVCATLIVER", PRIVATE_SCHEME, "Inferior vena cava at the level of the liver")

MR_PROCEDURE = Code("25056-3", "LN", "MRI unspecified body region")
CT_PROCEDURE = Code("25045-6", "LN", "CT unspecified body region")
QUALITATIVE_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
ANATOMICAL_STRUCTURE = Code("91723000", "SCT", "Anatomical Structure")
MILLILITRE = Code("mL", "UCUM", "mL")
PERCENT = Code("%", "UCUM", "%")
RATIO = Code("{ratio}", "UCUM", "ratio")
POINTS = Code("{score}", "UCUM", "score")  # viewers print the code, and "1" would read as a digit
GFR = Code("mL/min/{1.73_m2}", "UCUM", "mL/min/1.73 m2")
SCORE_CODES = {
    name: Code(name.upper().replace(" ", ""), PRIVATE_SCHEME, name)
    for name in ("Child-Pugh", "MELD", "MELD-Na", "MELD 3.0", "ALBI", "FIB-4", "APRI", "eGFR")
}

_ORGAN_OF = {region: organ for organ, region in (AS_SEGMENTED | NEAR_LIVER).items()}
_ORGAN_OF[Region.INFERIOR_VENA_CAVA] = Organ.INFERIOR_VENA_CAVA
REGION_CODES = {
    region: Code(SNOMED[organ][0], "SCT", SNOMED[organ][1]) for region, organ in _ORGAN_OF.items()
}
REGION_CODES[Region.ESOPHAGOGASTRIC_JUNCTION] = Code("25271004", "SCT", "Esophagogastric junction")
REGION_CODES[Region.PANCREAS] = codes.SCT.Pancreas
REGION_CODES[Region.RIGHT_LOBE_SLICE] = RIGHT_LOBE_SLICE
REGION_CODES[Region.PERIPANCREATIC_REGION] = PERIPANCREATIC_REGION
# These are only a part of their organ, and no program may take their volumes for the whole one's.
PART_CODES = {
    Region.PERIHEPATIC_SMALL_BOWEL: PERIHEPATIC_SMALL_BOWEL,
    Region.PERIHEPATIC_COLON: PERIHEPATIC_COLON,
    Region.INFERIOR_VENA_CAVA: CAVA_AT_LIVER,
}

COLOURS = {
    Region.LIVER: (230, 126, 60),
    Region.SPLEEN: (170, 110, 240),
    Region.PORTAL_SPLENIC_VEIN: (70, 220, 235),
    Region.INFERIOR_VENA_CAVA: (60, 120, 255),
    Region.ESOPHAGOGASTRIC_JUNCTION: (255, 70, 90),
    Region.STOMACH: (250, 160, 200),
    Region.DUODENUM: (245, 225, 70),
    Region.PERIHEPATIC_SMALL_BOWEL: (160, 230, 100),
    Region.PERIHEPATIC_COLON: (30, 165, 120),
    Region.RIGHT_LOBE_SLICE: (255, 235, 130),
    Region.PANCREAS: (250, 200, 90),
    Region.PERIPANCREATIC_REGION: (90, 190, 255),
}


def risk_code(risk: Risk) -> Code:
    return recipe_code(risk.recipe, risk.title)


def recipe_code(recipe: str, meaning: str) -> Code:
    return Code(f"RISK_{recipe.upper()}"[:16], PRIVATE_SCHEME, meaning[:64])
