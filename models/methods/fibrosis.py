"""Training and validating the `fibrosis` model."""

from functools import partial

from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import Pipeline

from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.cohort.table import Table
from models.learning import choices
from models.learning.filters import Reproducible, Standardise
from models.learning.learners import inputs
from models.learning.options import Options
from models.learning.path import stratified_folds
from models.ordinal.blending import blended, candidates
from models.ordinal.cutoffs import youden_cuts
from models.ordinal.evaluation import rate_new_patients
from models.ordinal.learners import SupportVectors, as_stager
from models.ordinal.scale import Scale
from models.ordinal.selection import Associated, ByLasso
from models.ordinal.training import Fitted, train_stagers
from models.predictors.factors import FACTORS, SERUM_INDICES
from models.recipes.fibrosis import FIBROSIS
from models.recipes.recipe import Progress, Recipe, Report
from models.report.stages.pages import evaluation_report, training_report

LEAST_ICC, LEAST_TAU = 0.9, 0.15
INNER_FOLDS, TEST_ONE_IN = 5, 4
SCALE = Scale(
    recipe=FIBROSIS,
    labels=("F0 to F1", "F2", "F3", "F4"),
    starts={2: "F2 to F4", 3: "F3 to F4", 4: "F4"},
    names={RADIOMICS: "R-score", INTEGRATED: "R-fibrosis score"},
    rivals=tuple(SERUM_INDICES),
    by_obuchowski=True,
)


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    SCALE.check_enough(data.table.cohort)
    cohorts = data.table.cohort, data.external
    trained = train_stagers(SCALE, partial(fit, seed=options.seed), cohorts, options, progress, TEST_ONE_IN)
    return training_report(trained.bundle(data, options, _choices(data.table)), data, trained)


def evaluate(bundle: Bundle, table: Table) -> Report:
    return evaluation_report(bundle, *rate_new_patients(SCALE, bundle, table))


def fit(cohort: Cohort, seed: int) -> Fitted:
    stage, x = cohort.stage, inputs(cohort)
    pipeline = Pipeline(
        [
            *[("reproducible", Reproducible(least=LEAST_ICC))] * (cohort.repeats is not None),
            ("standardise", Standardise()),
            ("associated", Associated(LEAST_TAU)),
            ("lasso", ByLasso(FIBROSIS.first_advanced, seed)),
            ("learner", SupportVectors()),
        ]
    )
    score = cross_val_predict(
        pipeline, x, stage, cv=PredefinedSplit(stratified_folds(stage, INNER_FOLDS, seed))
    )
    cuts = youden_cuts(SCALE, stage, score)
    stager, files = as_stager(
        pipeline.fit(x, stage), cohort.names, SCALE.names[RADIOMICS], SCALE.labels, cuts
    )
    integrated = blended(stager, SCALE, cohort, score)
    return Fitted({RADIOMICS: stager} | ({INTEGRATED: integrated} if integrated else {}), files, pipeline)


def _choices(table: Table) -> dict[str, str]:
    factors = ", ".join(FACTORS[name].words for name in candidates(table.cohort))
    return {
        "Reproducibility": choices.reproducibility(table, LEAST_ICC),
        "Selection": f"|Kendall's τ-b| with the stage of at least {LEAST_TAU}, then a 10-fold logistic LASSO for "
        "F3 to F4 at the least deviance. A step that leaves nothing keeps the three features of highest |τ-b|.",
        "R-score": "Support vector regression of the z-scored stage, with a radial kernel, epsilon 0.1, gamma "
        "1/p and cost 1, scaled back to stages.",
        "R-fibrosis": f"Of {factors}: Kendall's p below 0.05, then stepwise logistic selection for F3 to F4 by "
        "likelihood ratio (in below 0.05, out above 0.1), then VIF at most 10. Linear regression of the stage on "
        "those and the out-of-fold R-score. A missing value counts as the mean in fitting, but such a patient "
        "gets only the R-score. With no factor selected, there is only the R-score."
        if factors
        else "Not fitted: no laboratory value, with its unit, is known for at least 80% of the patients.",
        "Cut-offs": f"Youden's for F2 to F4, F3 to F4 and F4, on the R-score of {INNER_FOLDS} inner folds; where they "
        "cross, that for F3 to F4 stands. The report's probabilities are logistic fits to the same scores.",
    }
