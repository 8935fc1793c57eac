"""What a reader must be told before any table."""

from typing import Any

import numpy as np

from analysis.volume import Array
from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.table import Table
from models.performance import Performance, Predictions
from models.report.tables import DICE_CRITERION
from models.report.words import region
from models.statistics.estimate import Estimate
from models.validation import Validated

ENOUGH_EVENTS, EVENTS_PER_TERM = 100, 10
SUSPICIOUS_AUC = 0.99
MOST_FAR = 0.02


def about_performance(
    bundle: Bundle, table: Table, predictions: Predictions, found: Performance
) -> list[str]:
    return [
        *about_discrimination("This model", "AUC", found.auc),
        *about_events(found.events, found.patients, "the AUC and above all the calibration"),
        *about_calibration(predictions, "The"),
        *about_material(bundle, table, predictions.far),
    ]


def about_discrimination(model: str, metric: str, found: Estimate) -> list[str]:
    if found.low <= 0.5:
        return [
            f"{model} is not shown to be better than chance: the interval of its {metric} includes 0.5 or lies below."
        ]
    if found.value >= SUSPICIOUS_AUC:
        return [f"{model} is nearly perfect. Check that no column gives the outcome away."]
    return []


def about_events(events: int, patients: int, imprecise: str) -> list[str]:
    if min(events, patients - events) >= ENOUGH_EVENTS:
        return []
    return [
        f"Too few events for a firm conclusion: {events} among {patients} patients. With fewer than "
        f"{ENOUGH_EVENTS} in either group, {imprecise} are imprecise."
    ]


def about_calibration(predictions: Predictions, opening: str) -> list[str]:
    """Of both models that the node scores with."""
    cautions = []
    for model in (model for model in (RADIOMICS, INTEGRATED) if model in predictions.probability):
        if not (found := predictions.performance(model)):
            continue
        too = f"{opening} {model} model's probabilities are too"
        if found.auc.low > 0.5 and (slope := found.slope) and not slope.low <= 1 <= slope.high:
            cautions.append(f"{too} {'extreme' if slope.value < 1 else 'timid'} (slope {slope.value:.2f}).")
        if not found.intercept.low <= 0 <= found.intercept.high:
            direction = "low" if found.intercept.value > 0 else "high"
            cautions.append(f"{too} {direction} on average; recalibrating corrects that.")
    return cautions


def about_material(bundle: Bundle, table: Table, far: Array) -> list[str]:
    cautions = []
    if far.mean() > MOST_FAR:
        cautions.append(
            f"The node would withhold {far.mean():.1%} of these scans as far from the training data."
        )
    lacking = np.isnan([table.cohort.column(name) for name in bundle.features if table.cohort.has(name)])
    if lacking.size and (share := lacking.any(axis=0).mean()) > MOST_FAR:
        cautions.append(
            f"{share:.0%} of these scans lack a feature that the model uses. Here it counts as the training mean, "
            "but the node gives no answer if a region that it needs is cut off or missing."
        )
    if table.may_overlap:
        cautions.append(
            "Other scans of the training patients could not be recognised, and would flatter the model. That "
            "takes tables that the same user account has made with hepanode cohort extract."
        )
    if not table.has_ids:
        cautions.append("The table has no patient ID, so each row was taken for a different patient.")
    if table.made_with is None and bundle.test_only:
        cautions.append(
            "TEST ONLY: it is not known how the features were made, so the model may not score patients."
        )
    elif bundle.test_only or (table.made_with and table.made_with.test_only):
        cautions.append("TEST ONLY: made with test material. It says nothing about patients.")
    return cautions


def about_training(trained: Validated[Any], found: Performance) -> list[str]:
    cautions = []
    if trained.external and (outside := trained.external.performance(RADIOMICS)):
        cautions += about_discrimination("In the external test, this model", "AUC", outside.auc)
        cautions += about_calibration(trained.external, "In the external test, the")
    terms = len(trained.bundle.radiomics.terms)
    if terms > 1 and found.events < EVENTS_PER_TERM * terms:
        cautions.append(
            f"The radiomics model has {terms} features for {found.events} events, so another sample would select "
            "others. Read nothing into any single one."
        )
    if trained.data.table.cohort.flag_names and trained.bundle.integrated is None:
        cautions.append("Too few patients have all clinical flags, so only the radiomics model was fitted.")
    dice = {name: values[np.isfinite(values)] for name, values in (trained.data.table.dice or {}).items()}
    if poor := [
        region(name) for name, values in dice.items() if values.size and np.median(values) < DICE_CRITERION
    ]:
        cautions.append(f"Automatic masks miss the Dice criterion for: {', '.join(poor)}.")
    return cautions
