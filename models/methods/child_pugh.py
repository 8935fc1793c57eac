"""Training and validating the `child-pugh` model."""

from dataclasses import replace
from functools import partial

from sklearn.pipeline import Pipeline

from models.bundle import RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.cohort.table import Table
from models.learning.filters import Independent, Standardise
from models.learning.options import Learner, Options
from models.ordinal.evaluation import rate_new_patients
from models.ordinal.learners import TREES, Forest, Linear, Ridge, as_stager, undersampled
from models.ordinal.scale import Scale
from models.ordinal.selection import Strongest
from models.ordinal.slices import PRETRAINED, as_seen, check_slices, pretrained_resnet
from models.ordinal.training import Fitted, Trained, train_stagers
from models.predictors.staging import Cut
from models.recipes.child_pugh import CHILD_PUGH
from models.recipes.recipe import Progress, Recipe, Report
from models.report.stages.pages import evaluation_report, training_report

CUTS = (Cut(score=2 / 3), Cut(score=4 / 3))
# Every VIF is infinite once features outnumber patients, and least squares falls apart well before that.
PATIENTS_PER_FEATURE = 3
SCALE = Scale(
    recipe=CHILD_PUGH,
    labels=("Class A", "Class B", "Class C"),
    starts={1: "class B or C", 2: "class C"},
    names={RADIOMICS: "rating score"},
)
LEARNERS = {"linear": Linear, "forest": Forest, "resnet": Ridge}
WORDS = {
    "linear": f"Linear regression. At most one feature for every {PATIENTS_PER_FEATURE} undersampled patients is "
    "kept, by |Kendall's τ-b|; then the one of highest VIF is dropped until none is above 5.",
    "forest": f"A random forest of {TREES} trees on all features, which tries a third of them at each split.",
    "resnet": f"ResNet-18 ({PRETRAINED}) with the three phases as channels and all its convolutions frozen. Its 512 "
    "outputs are averaged over a patient's slices, and the last layer is a ridge regression whose penalty is "
    "chosen by leaving out one patient at a time.",
}


def train(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Report:
    SCALE.check_enough(data.table.cohort)
    learner = recipe.learners[0] if options.learner == Learner.AUTO else options.learner
    if learner == "resnet":
        trained = _train_on_slices(data, options, progress)
    else:
        fitter = partial(fit, learner=learner, seed=options.seed)
        trained = train_stagers(SCALE, fitter, (data.table.cohort, data.external), options, progress)
    choices = {
        "Learner": WORDS[learner],
        "Imbalance": "The learner sees as many patients of each class as the rarest has. Test patients all count.",
        "Cut-offs": "The classes are regressed as 0, 1 and 2, and the score is cut at 2/3 and 4/3.",
    }
    report = training_report(trained.bundle(data, options, choices), data, trained)
    return replace(report, metrics=report.metrics | {"learner": learner})


def evaluate(bundle: Bundle, table: Table) -> Report:
    return evaluation_report(bundle, *rate_new_patients(SCALE, bundle, table))


def fit(cohort: Cohort, learner: str, seed: int) -> Fitted:
    stage = cohort.stage
    most = max(len(undersampled(stage, seed)) // PATIENTS_PER_FEATURE, 1)
    pruning = [("strongest", Strongest(most)), ("independent", Independent())] * (learner == "linear")
    pipeline = Pipeline([("standardise", Standardise()), *pruning, ("learner", LEARNERS[learner](seed))])
    pipeline.fit(cohort.features, stage)
    stager, files = as_stager(pipeline, cohort.names, SCALE.names[RADIOMICS], SCALE.labels, CUTS)
    return Fitted({RADIOMICS: stager}, files, pipeline)


def _train_on_slices(data: Development, options: Options, progress: Progress) -> Trained:
    """The frozen network learns nothing from these patients, so it looks at each once, outside the folds."""
    for cohort in filter(None, (data.table.cohort, data.external)):
        check_slices(cohort)
    network, weights = pretrained_resnet(options.pretrained)
    from models.predictors.resnet import best_device, describe

    look = partial(describe, weights=weights, prefix=network.prefix, device=best_device())
    cohorts = (
        as_seen(data.table.cohort, look, progress),
        data.external and as_seen(data.external, look, progress),
    )
    trained = train_stagers(
        SCALE, partial(fit, learner="resnet", seed=options.seed), cohorts, options, progress
    )
    stager = trained.final.stagers[RADIOMICS].model_copy(update={"network": network})
    return replace(
        trained, final=Fitted({RADIOMICS: stager}, {network.file: weights}, trained.final.pipeline)
    )
