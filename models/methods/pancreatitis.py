"""Training and validating the `pancreatitis` model."""

from models import evaluation
from models.bundle import RADIOMICS, Bundle
from models.cohort.development import Development, check_enough
from models.cohort.table import Table
from models.learning import choices, growth, ranking
from models.learning.binning import BINS
from models.learning.filters import MOST_MISSING
from models.learning.options import Options
from models.learning.split import by_date
from models.recipes.recipe import Progress, Recipe, Report
from models.report.growth import growth_account
from models.report.metrics import of_evaluation, of_training
from models.report.nomogram import nomogram
from models.report.pages import evaluation_page, training_page
from models.validation import Design, train_and_validate

# The paper tests on its latest 74 of 215 patients.
TEST_SHARE = 1 / 3


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    cohort = data.table.cohort
    check_enough(cohort, "the development set")
    split = by_date(cohort, TEST_SHARE, options.seed)
    design = Design(cohort, growth.fit_grown, split, lambda _: _choices(data.table, options))
    trained = train_and_validate(recipe, data, design, options, progress)
    metrics = of_training(trained) | {"inner_auc_by_size": trained.final.areas, "split_rule": split.words}
    return Report(trained.bundle, training_page(trained, growth_account(trained)), metrics)


def evaluate(bundle: Bundle, table: Table) -> Report:
    evaluated = evaluation.evaluate(bundle, table)
    page = evaluation_page(evaluated, nomogram(bundle.logistic[RADIOMICS]))
    return Report(bundle, page, of_evaluation(evaluated))


def _choices(table: Table, options: Options) -> dict[str, str]:
    return {
        "Outcome": "A severe course, against a mild or moderately severe one, as the table records it.",
        "Scans": choices.SCANS,
        "Reproducibility": choices.reproducibility(table, growth.LEAST_ICC),
        "Binning": f"Features that are constant or missing in over {MOST_MISSING:.0%} are dropped. Each of the "
        f"rest is cut into {BINS} bins of equal width between its 1st and 99th percentile, and into {BINS} of "
        "equal frequency. The bin's number is z-scored, and a missing value counts as its mean.",
        "Ranking": f"By the gain in {ranking.TREES} LightGBM trees, each shown {ranking.SHARE_PER_TREE:.0%} of "
        "the columns. A feature is ranked by the sum over its two binnings, and keeps the one that gained more.",
        "Number of features": f"Added by rank, up to {growth.MOST_FEATURES}, until {growth.PATIENCE} more do not "
        f"raise the {growth.INNER_FOLDS}-fold inner AUC by {growth.LEAST_GAIN}. Each inner fold bins and ranks anew.",
        "Learner": "Logistic regression with a ridge penalty, which is a normal prior of "
        f"0 ± {growth.RIDGE_SD} on each coefficient. No class weights.",
        "Calibration": choices.calibration(growth.INNER_FOLDS),
        "Validation": choices.validation(options),
    }
