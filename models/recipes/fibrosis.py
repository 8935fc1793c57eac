"""METAVIR stage, from one slice of the right lobe in three phases of a CT."""

from analysis.protocol import Protocol
from analysis.radiomics.names import ORIGINAL, WAVELETS
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from models.recipes.recipe import Recipe, Target

FIBROSIS = Recipe(
    name="fibrosis",
    title="Liver fibrosis stage",
    outcome="METAVIR stage",
    abbreviation="fibrosis",
    outcome_columns=("stage", "metavir"),
    population="adults with chronic liver disease",
    criteria=(
        "chronic liver disease",
        "no large or multiple liver masses",
        "no tumour thrombus in the portal vein",
        "no bile duct obstruction",
        "no resection of the right lobe",
    ),
    protocol=Protocol(
        Modality.CT,
        (Phase.UNENHANCED, Phase.ARTERIAL, Phase.PORTAL),
        (Region.RIGHT_LOBE_SLICE,),
        (ORIGINAL, *WAVELETS),
        shape=False,
        drawn=Region.RIGHT_LOBE_SLICE,
    ),
    target=Target.ORDINAL,
    levels=("F0 0", "F1 1", "F2 2", "F3 3", "F4 4"),
    first_advanced=3,
    clinical=tuple("ast ast_upper_limit alt ggt platelets albumin total_protein bilirubin inr".split()),
    method="models.methods.fibrosis",
)
