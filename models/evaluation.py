"""Validating a finished model on a new table, and recalibrating it there."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import Declined
from models.assembly import seen_in
from models.bundle import RADIOMICS, Bundle
from models.cohort.development import LEAST_EVENTS, check_comparable, check_enough, smaller_group
from models.cohort.table import Table
from models.learning.recalibration import recalibrated
from models.performance import LEAST_PER_GROUP, Predictions
from models.predictors.logistic import Predictor
from models.statistics.calibration import log_odds


@dataclass(frozen=True)
class Evaluated:
    bundle: Bundle
    table: Table
    predictions: Predictions


def new_patients(bundle: Bundle, table: Table) -> Table:
    """Patients that the model was fitted to are left out, since they would flatter it."""
    table = replace(table, cohort=replace(table.cohort, flag_names=bundle.about.flags))
    check_comparable(table, bundle.features, bundle.method)
    if seen := bundle.seen:
        if all(map(table.cohort.has, seen.features)):
            new = ~np.isin(table.cohort.digests(seen.features), seen.digests)
            table = table.only(new, "the model was trained on this scan")
        table = table.only(
            ~table.cohort.among(seen.patients), "it was trained on another scan of this patient"
        )
        if not len(table.cohort):
            raise Declined(
                f"the model was trained on every patient of {table.path}; give a table of new ones"
            )
        accounts = {key.split("-")[0] for key in seen.patients}
        checked = all(patient.key.split("-")[0] in accounts for patient in table.cohort.patients)
        table = replace(table, may_overlap=not checked)
    return replace(table, cohort=table.cohort.without_lookalikes(bundle.features))


def evaluate(bundle: Bundle, table: Table) -> Evaluated:
    table = new_patients(bundle, table)
    check_enough(table.cohort, str(table.path), LEAST_PER_GROUP)
    return Evaluated(
        bundle, table, Predictions.of("New patients", table.cohort, bundle.logistic, bundle.domain)
    )


def recalibrate(evaluated: Evaluated) -> Bundle:
    """The next version of the model, with a local intercept and slope. Its order of patients is unchanged."""
    bundle, predictions = evaluated.bundle, evaluated.predictions
    check_enough(predictions.cohort, str(evaluated.table.path))

    def local(model: str, predictor: Predictor) -> Predictor | None:
        rows, performance = predictions.usable(model), predictions.performance(model)
        if rows is None or performance is None or smaller_group(predictions.cohort.take(rows)) < LEAST_EVENTS:
            return None  # left as it was, it would sit on another scale than the recalibrated ones
        event, probability, weights = predictions.sample(model, rows)
        # Recalibrating leaves the AUC as it is, so that is a true external figure; the new slope is not.
        tested = performance.as_validation("a local validation").model_copy(
            update={"calibration_slope": None}
        )
        return recalibrated(predictor, log_odds(probability), event, weights).model_copy(
            update={"validation": tested}
        )

    made, count = evaluated.table.made_with, len(predictions.cohort)
    changes = {model: local(model, predictor) for model, predictor in bundle.logistic.items()}
    note = f"From {bundle.name}, by an intercept and a slope fitted to {count} patients."
    return bundle.model_copy(
        update={
            **changes,
            "reference": predictions.reference(changes[RADIOMICS] or bundle.logistic[RADIOMICS]),
            "seen": seen_in(predictions.cohort, bundle.seen),
            "version": bundle.version + 1,
            "source": f"{bundle.source.split(', recalibrated on ')[0][:250]}, recalibrated on {count} patients",
            "test_only": bundle.test_only or made is None or made.test_only,
            "choices": bundle.choices | {f"Recalibration for version {bundle.version + 1}": note},
        }
    )
