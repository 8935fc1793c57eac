"""Mortality with hepatocellular carcinoma, from the whole liver in four phases of an MRI."""

from analysis.protocol import Protocol
from analysis.radiomics.names import LOGS, ORIGINAL, WAVELETS
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from models.recipes.recipe import Recipe, Target

HCC_SURVIVAL = Recipe(
    name="hcc-survival",
    title="Mortality risk group in HCC",
    outcome="overall survival",
    abbreviation="HCC",
    outcome_columns=("death", "died", "dead", "deceased", "status"),
    population="adults with untreated hepatocellular carcinoma",
    criteria=("HCC", "HCC not yet treated"),
    protocol=Protocol(Modality.MR, tuple(Phase), (Region.LIVER,), (ORIGINAL, *WAVELETS, *LOGS)),
    target=Target.SURVIVAL,
    clinical=tuple("afp bilirubin direct_bilirubin albumin inr ptt sodium creatinine metastases".split()),
    method="models.methods.hcc_survival",
)
