"""Training and validating the `he` model."""

from dataclasses import replace

from models import evaluation
from models.bundle import Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS, Development, check_enough, smaller_group
from models.cohort.table import Table
from models.learning import choices
from models.learning.filters import LEAST_ICC
from models.learning.fitting import INNER_FOLDS, Fitted, fit_models
from models.learning.options import Integration, Learner, Options
from models.learning.split import at_random
from models.recipes.recipe import Progress, Recipe, Report
from models.report.lasso import lasso_account
from models.report.metrics import of_evaluation, of_training
from models.report.pages import evaluation_page, training_page
from models.validation import Design, Validated, train_and_validate

TEST_SHARE = 0.3


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    trained = train_logistic(recipe, data, options, progress)
    metrics = of_training(trained) | {"learner": trained.final.chosen}
    return Report(trained.bundle, training_page(trained, lasso_account(trained)), metrics)


def evaluate(bundle: Bundle, table: Table) -> Report:
    evaluated = evaluation.evaluate(bundle, table)
    return Report(bundle, evaluation_page(evaluated), of_evaluation(evaluated))


def train_logistic(
    recipe: Recipe, data: Development, options: Options, progress: Progress
) -> Validated[Fitted]:
    cohort = data.table.cohort
    check_enough(cohort, "the development set")
    if smaller_group(cohort.take(cohort.flags_known)) < LEAST_EVENTS:
        cohort = replace(cohort, flag_names=())
    split = at_random(cohort, TEST_SHARE, options.seed)
    design = Design(cohort, fit_models, split, lambda final: _choices(recipe, data, options, final, cohort))
    return train_and_validate(recipe, data, design, options, progress)


def _choices(
    recipe: Recipe, data: Development, options: Options, final: Fitted, cohort: Cohort
) -> dict[str, str]:
    picked = (
        "The paper's selection is taken where its inner cross-validated AUC leads by over one standard error."
        if options.learner == Learner.AUTO
        else "The learner was fixed beforehand."
    )
    made = {
        "Outcome": f"{recipe.outcome.capitalize()} within {recipe.horizon_days} days. Death or transplant "
        "before it is no event. Patients lost earlier are censored, by Kaplan-Meier inverse-probability weights.",
        "Scans": choices.SCANS,
        "Reproducibility": choices.reproducibility(data.table, LEAST_ICC),
        "Scaling": choices.SCALING,
        "Paper's selection": "Correlation above 0.8 (Holm-adjusted p < 0.05) pruned in the table's order; VIF "
        "above 5 pruned if features are fewer than patients; class-weighted 10-fold LASSO at the least deviance; "
        "kept if chosen in over 70% of 100 bootstraps with |Cohen's d| above 0.5, or else the three most often "
        "chosen; then logistic regression without class weights.",
        "Plain LASSO": "On all scaled features, with the penalty of least 10-fold deviance and no refit.",
        "Learner": f"{picked} This model uses {choices.LEARNERS[final.chosen]}.",
        "Calibration": choices.calibration(INNER_FOLDS),
        "Validation": choices.validation(options),
    }
    if cohort.flag_names:
        imaging = (
            "selected features"
            if options.integration is Integration.LITERAL
            else "cross-fitted radiomics score"
        )
        flags = ", ".join(cohort.flag_names).replace("_", " ")
        made["Integrated model"] = f"The {imaging} and {flags}, in the patients for whom those are all known."
    return made
