"""Training and validating the `hcc-survival` model."""

from models.bundle import Bundle
from models.cohort.development import Development
from models.cohort.table import Table
from models.evaluation import new_patients
from models.learning.options import Options
from models.predictors.survival import Forest
from models.recipes.recipe import Progress, Recipe, Report
from models.report.survival.metrics import of_evaluation, of_training
from models.report.survival.pages import evaluation_page, training_page
from models.survival.prognosis import Prognoses
from models.survival.training import train_survival


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    trained = train_survival(recipe, data, options, progress)
    return Report(trained.bundle, training_page(trained), of_training(trained), trained.final.files)


def evaluate(bundle: Bundle, table: Table) -> Report:
    table = new_patients(bundle, table)
    prognoses = Prognoses.of("New patients", table.cohort, bundle.all_of(Forest), bundle.file, bundle.domain)
    return Report(bundle, evaluation_page(bundle, table, prognoses), of_evaluation(bundle, prognoses))
