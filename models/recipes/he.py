"""Hepatic encephalopathy within two years, from nine regions of an unenhanced abdominal CT."""

from analysis.protocol import UNENHANCED_ABDOMEN
from analysis.regions.names import Region
from models.learning.options import Learner
from models.recipes.recipe import Recipe, Target

HE = Recipe(
    name="he",
    title="Risk of hepatic encephalopathy within 2 years",
    protocol=UNENHANCED_ABDOMEN,
    target=Target.BINARY,
    outcome="hepatic encephalopathy",
    abbreviation="HE",
    horizon="within 2 years",
    horizon_days=730,
    population="adults with cirrhosis and hepatorenal failure",
    criteria=(
        "cirrhosis",
        "bilirubin at least 171 umol/L",
        "INR at least 1.5",
        "eGFR below 45",
        "no HE so far",
        "scanned within a week of admission",
        "fasted and given water",
        "no mass in liver or spleen",
        "no abdominal surgery",
        "no other neurological disease",
    ),
    imputable=frozenset(
        {Region.ESOPHAGOGASTRIC_JUNCTION, Region.PERIHEPATIC_SMALL_BOWEL, Region.PERIHEPATIC_COLON}
    ),
    clinical=("ascites", "peritonitis", "variceal_bleeding"),
    learners=tuple(Learner),
    method="models.methods.he",
)
