"""What a reader must be told before any table."""

import numpy as np

from models.bundle import Bundle
from models.cohort.table import Table
from models.report.cautions import ENOUGH_EVENTS, about_discrimination, about_material
from models.survival.prognosis import Prognoses
from models.survival.training import Trained


def about_performance(bundle: Bundle, table: Table, prognoses: Prognoses) -> list[str]:
    cautions = []
    for model, scored in prognoses.scored().items():
        cautions += about_discrimination(f"The {model} model", "C-index", scored.c_index)
    _, found = prognoses.headline()
    if found.died.sum() < ENOUGH_EVENTS:
        cautions.append(
            f"Too few events for a firm conclusion: {found.died.sum()} deaths among {len(found.died)} patients. With "
            f"fewer than {ENOUGH_EVENTS}, the C-index and above all the survival of each group are imprecise."
        )
    return cautions + about_material(bundle, table, prognoses.far)


def about_training(trained: Trained) -> list[str]:
    bundle, cohort = trained.bundle, trained.nested.cohort
    cautions = []
    if bundle.integrated is None and any(
        np.isfinite(cohort.clinical(n)).any() for n in bundle.about.clinical
    ):
        cautions.append("Too few patients have the clinical data, so only the radiomics model was fitted.")
    if trained.external:
        scored = trained.external.scored()
        cautions += ["The external set has too few deaths to judge the model by."] * (not scored)
        for model, found in scored.items():
            cautions += about_discrimination(
                f"In the external test, the {model} model", "C-index", found.c_index
            )
    return cautions
