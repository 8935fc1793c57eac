"""Training a logistic recipe: the nested validation, the paper's split, and the model that is deployed."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import train_test_split

from analysis.threads import thread_pool
from models.assembly import assemble
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS, Development, check_enough, smaller_group
from models.learning import nested
from models.learning.fitting import INNER_FOLDS, Fitted, fit_models
from models.learning.options import Integration, Learner, Options
from models.performance import Predictions
from models.predictors.logistic import Predictor
from models.recipes.recipe import Progress, Recipe

TEST_SHARE = 0.3
LEARNER_WORDS = {Learner.PAPER: "the paper's selection", Learner.PENALISED: "the plain LASSO"}


@dataclass(frozen=True)
class Trained:
    """`split` is the paper's design: a model fitted to 70 % on its training, internal and external sets."""

    bundle: Bundle
    data: Development
    options: Options
    final: Fitted
    nested: Predictions
    chosen_in_folds: list[Learner]
    split: list[Predictions]
    external: Predictions | None


def train_logistic(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Trained:
    cohort = data.table.cohort
    check_enough(cohort, "the development set")
    if smaller_group(cohort.take(cohort.flags_known)) < LEAST_EVENTS:
        cohort = replace(cohort, flag_names=())
    # scikit-learn warns of each fold that a rare class, such as the censored, does not reach.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return _train(recipe, data, cohort, options, progress)


def _train(
    recipe: Recipe, data: Development, cohort: Cohort, options: Options, progress: Progress
) -> Trained:
    sets = nested.held_out_sets(cohort, options)
    training, _ = train_test_split(
        np.arange(len(cohort)), test_size=TEST_SHARE, stratify=cohort.event, random_state=options.seed
    )
    in_training = np.isin(np.arange(len(cohort)), training)

    selections = [np.ones(len(cohort), bool), in_training, *(~held_out for _, held_out in sets)]
    fits = []
    with thread_pool() as threads:
        progress(0, len(selections))
        for fitted in threads.map(lambda rows: fit_models(cohort.take(rows), options), selections):
            fits.append(fitted)
            progress(len(fits), len(selections))
        final, by_split, *by_fold = fits
    validation = nested.pool(cohort, sets, by_fold)

    def predict(name: str, patients: Cohort, fitted: Fitted) -> Predictions:
        return Predictions.of(name, patients, fitted.predictors, fitted.domain)

    split = [
        replace(predict("Training (apparent)", cohort.take(in_training), by_split), apparent=True),
        predict("Internal test", cohort.take(~in_training), by_split),
    ]
    if data.external is not None:
        split.append(predict("External test", data.external, by_split))
    external = None if data.external is None else predict("External test", data.external, final)
    bundle = _bundle(recipe, data, options, final, validation)
    return Trained(bundle, data, options, final, validation, [fit.chosen for fit in by_fold], split, external)


def _bundle(
    recipe: Recipe, data: Development, options: Options, final: Fitted, validation: Predictions
) -> Bundle:
    def validated(model: str) -> Predictor:
        performance = validation.performance(model)
        tested = performance and performance.as_validation("nested cross-validation")
        return final.predictors[model].model_copy(update={"validation": tested})

    cohort = validation.cohort
    models = (RADIOMICS, CLINICAL, INTEGRATED) if cohort.flag_names else (RADIOMICS,)
    reference, choices = (
        validation.reference(final.predictors[RADIOMICS]),
        _choices(recipe, data, options, final, cohort),
    )
    return assemble(recipe, data, {model: validated(model) for model in models}, reference, choices)


def _choices(
    recipe: Recipe, data: Development, options: Options, final: Fitted, cohort: Cohort
) -> dict[str, str]:
    masks = data.table.second_masks
    pairs = 0 if cohort.repeats is None else int(np.isfinite(cohort.repeats).any(axis=1).sum())
    picked = (
        "The paper's selection is taken where its inner cross-validated AUC leads by over one standard error."
        if options.learner == Learner.AUTO
        else "The learner was fixed beforehand."
    )
    choices = {
        "Outcome": f"{recipe.outcome.capitalize()} within {recipe.horizon_days} days. Death or transplant "
        "before it is no event. Patients lost earlier are censored, by Kaplan-Meier inverse-probability weights.",
        "Scans": "One for each patient: the earliest, or the first in the table.",
        "Reproducibility": f"Features with ICC(2,1) above 0.8 between automatic and {masks} masks of {pairs} patients."
        if masks
        else "Skipped: there are no second masks for at least 10 patients.",
        "Scaling": "Features that are constant or missing in over 20% are dropped. The rest are clipped to their "
        "1st and 99th percentile and z-scored, and a missing value counts as the mean.",
        "Paper's selection": "Correlation above 0.8 (Holm-adjusted p < 0.05) pruned in the table's order; VIF "
        "above 5 pruned if features are fewer than patients; class-weighted 10-fold LASSO at the least deviance; "
        "kept if chosen in over 70% of 100 bootstraps with |Cohen's d| above 0.5, or else the three most often "
        "chosen; then logistic regression without class weights.",
        "Plain LASSO": "On all scaled features, with the penalty of least 10-fold deviance and no refit.",
        "Learner": f"{picked} This model uses {LEARNER_WORDS[final.chosen]}.",
        "Calibration": f"Intercept and slope fitted to {INNER_FOLDS}-fold out-of-fold predictions, the slope with "
        "a normal prior of 1 ± 0.5. The threshold is Youden's on the same predictions.",
        "Validation": f"{options.repeats} × {options.folds} stratified outer folds, with every step above "
        f"repeated inside each. Seed {options.seed}.",
    }
    if cohort.flag_names:
        imaging = (
            "selected features"
            if options.integration is Integration.LITERAL
            else "cross-fitted radiomics score"
        )
        flags = ", ".join(cohort.flag_names).replace("_", " ")
        choices["Integrated model"] = (
            f"The {imaging} and {flags}, in the patients for whom those are all known."
        )
    return choices
