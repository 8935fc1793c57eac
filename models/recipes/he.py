"""Hepatic encephalopathy within two years, from nine regions of an unenhanced abdominal CT."""

from typing import TYPE_CHECKING

from analysis.regions.names import Region
from models.clinical.criteria import ADMITTED, PREPARED
from models.recipes.recipe import Recipe

if TYPE_CHECKING:
    from models.cohort.development import Development
    from models.learning.options import Options
    from models.training import Progress, Trained


def _train(recipe: Recipe, data: "Development", options: "Options", progress: "Progress") -> "Trained":
    # Imported here, so that scoring a scan never loads the libraries that training needs.
    from models.training import train_logistic

    return train_logistic(recipe, data, options, progress)


HE = Recipe(
    name="he",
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
        ADMITTED,
        PREPARED,
        "no mass in liver or spleen",
        "no abdominal surgery",
        "no other neurological disease",
    ),
    imputable=frozenset(
        {Region.ESOPHAGOGASTRIC_JUNCTION, Region.PERIHEPATIC_SMALL_BOWEL, Region.PERIHEPATIC_COLON}
    ),
    flags=("ascites", "peritonitis", "variceal_bleeding"),
    train=_train,
)
