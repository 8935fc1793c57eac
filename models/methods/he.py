"""Training and validating the `he` model."""

from models import evaluation
from models.bundle import Bundle
from models.cohort.development import Development
from models.cohort.table import Table
from models.learning.options import Options
from models.recipes.recipe import Progress, Recipe, Report
from models.report.lasso import lasso_account
from models.report.metrics import of_evaluation, of_training
from models.report.pages import evaluation_page, training_page
from models.training import train_logistic


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    trained = train_logistic(recipe, data, options, progress)
    metrics = of_training(trained) | {"learner": trained.final.chosen}
    return Report(trained.bundle, training_page(trained, lasso_account(trained)), metrics)


def evaluate(bundle: Bundle, table: Table) -> Report:
    evaluated = evaluation.evaluate(bundle, table)
    return Report(bundle, evaluation_page(evaluated), of_evaluation(evaluated))
