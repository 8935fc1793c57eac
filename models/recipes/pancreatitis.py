"""A severe course of acute pancreatitis, from the pancreas and its surroundings in a portal-venous CT."""

from analysis.protocol import Protocol
from analysis.radiomics.names import GRADIENT, LOGS, ORIGINAL, POINTWISE, WAVELETS
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from models.recipes.recipe import Recipe, Target

PANCREATITIS = Recipe(
    name="pancreatitis",
    title="Risk of severe acute pancreatitis (SAP)",
    outcome="severe acute pancreatitis",
    abbreviation="SAP",
    outcome_columns=("severe", "sap"),
    population="adults with a first acute pancreatitis",
    criteria=(
        "acute pancreatitis",
        "first episode of pancreatitis",
        "scanned within 2 days of admission",
        "no cirrhosis",
        "no malignant tumour",
        "no major abdominal or pelvic surgery within a month",
        "no current infection",
    ),
    protocol=Protocol(
        Modality.CT,
        (Phase.PORTAL,),
        (Region.PANCREAS, Region.PERIPANCREATIC_REGION),
        (ORIGINAL, *WAVELETS, *LOGS, *POINTWISE, GRADIENT),
        drawn=Region.PERIPANCREATIC_REGION,
    ),
    target=Target.BINARY,
    method="models.methods.pancreatitis",
)
