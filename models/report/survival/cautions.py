"""What a reader must be told before any table."""

import numpy as np

from models.bundle import Bundle
from models.cohort.table import Table
from models.report.cautions import ENOUGH_EVENTS, MOST_FAR, SUSPICIOUS_AUC
from models.survival.prognosis import Prognoses
from models.survival.training import Trained


def about_performance(bundle: Bundle, table: Table, prognoses: Prognoses) -> list[str]:
    cautions = []
    for model, scored in prognoses.scored().items():
        if scored.c_index.low <= 0.5:
            cautions.append(
                f"The {model} model is no better than chance: the interval of its C-index includes 0.5 or lies below."
            )
        if scored.c_index.value >= SUSPICIOUS_AUC:
            cautions.append(
                f"The {model} model is nearly perfect. Check that no column gives the outcome away."
            )
    _, found = prognoses.headline()
    if found.died.sum() < ENOUGH_EVENTS:
        cautions.append(
            f"Too few events for a firm conclusion: {found.died.sum()} deaths among {len(found.died)} patients. With "
            f"fewer than {ENOUGH_EVENTS}, the C-index and above all the survival of each group are imprecise."
        )
    if prognoses.far.mean() > MOST_FAR:
        cautions.append(
            f"The node would withhold {prognoses.far.mean():.1%} of these scans as far from the training data."
        )
    return cautions + about_material(bundle, table)


def about_material(bundle: Bundle, table: Table) -> list[str]:
    cautions = []
    if not table.has_ids:
        cautions.append("The table has no patient ID, so each row was taken for a different patient.")
    if table.made_with is None and bundle.test_only:
        cautions.append(
            "TEST ONLY: it is not known how the features were made, so the model may not score patients."
        )
    elif bundle.test_only or (table.made_with and table.made_with.test_only):
        cautions.append("TEST ONLY: made with test material. It says nothing about patients.")
    return cautions


def about_training(trained: Trained) -> list[str]:
    bundle, cohort = trained.bundle, trained.nested.cohort
    cautions = []
    if bundle.integrated is None and any(
        np.isfinite(cohort.clinical(n)).any() for n in bundle.about.clinical
    ):
        cautions.append("Too few patients have the clinical data, so only the radiomics model was fitted.")
    if trained.external and not trained.external.scored():
        cautions.append("The external set has too few deaths to judge the model by.")
    return cautions
