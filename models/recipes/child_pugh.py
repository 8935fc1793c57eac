"""Child-Pugh class, from the whole liver in three phases of a CT."""

from analysis.protocol import Protocol
from analysis.radiomics.names import ORIGINAL
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from models.recipes.recipe import Recipe, Target

CHILD_PUGH = Recipe(
    name="child-pugh",
    title="Child-Pugh class from the images",
    outcome="Child-Pugh class",
    abbreviation="Child-Pugh",
    outcome_columns=("class",),
    population="adults with chronic liver disease",
    criteria=("chronic liver disease", "no mass in liver or spleen", "no liver surgery or intervention"),
    protocol=Protocol(
        Modality.CT,
        (Phase.UNENHANCED, Phase.ARTERIAL, Phase.PORTAL),
        (Region.LIVER,),
        (ORIGINAL,),
        slices=True,
    ),
    target=Target.ORDINAL,
    # The class, its number from 0, or the points.
    levels=("A 0 5 6", "B 1 7 8 9", "C 2 10 11 12 13 14 15"),
    learners=("linear", "forest", "resnet"),
    method="models.methods.child_pugh",
)
