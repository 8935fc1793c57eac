"""The reports of `train` and `model evaluate` for a model that gives a stage."""

from models.bundle import RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.cohort.table import Table
from models.ordinal.ratings import Ratings
from models.ordinal.scale import Scale
from models.ordinal.training import Trained
from models.predictors.staging import Stager
from models.recipes.recipe import Report
from models.report import sections
from models.report.blocks import Blocks, Page, Section
from models.report.explanations import lasso_path
from models.report.stages import cautions, metrics, tables
from models.report.stages.curves import boxes, probability_curves, roc_curves
from models.report.stages.tables import capital
from models.report.tables import baseline, dice, flow
from models.report.words import in_full, interval

SCALED = "(value − mean) / scale, with each value held between its limits"


def training_report(bundle: Bundle, data: Development, trained: Trained) -> Report:
    nested, external, cohorts = trained.nested, trained.external, {"Development": trained.nested.cohort}
    outside: Blocks = [sections.NO_EXTERNAL]
    if external:
        cohorts["External"] = external.cohort
        outside = [
            f"The deployed model on {data.external_name}, never trained on.",
            baseline("The development and external sets.", cohorts),
            *_judged(external),
        ]
    page = Page(
        title=f"Development of the model {bundle.name}",
        lead=_lead(nested),
        lead_words=f"Nested cross-validation of {_subject(bundle, nested)}. For research use.",
        warnings=cautions.about_ratings(bundle, data.table, nested) + cautions.about_training(trained),
        sections=[
            Section("Data and methods", sections.development(bundle, data.table)),
            Section("Participants", _participants(nested.scale, data.table, cohorts)),
            Section("Model development", _development(trained, data.table)),
            Section("Model specification", _specification(bundle)),
            Section("Performance", _judged(nested)),
            Section("External test", outside),
            _split(trained.split),
            Section("Use and limits", _use(bundle, nested)),
        ],
    )
    figures = {
        "model": bundle.name,
        **metrics.headline(nested, "cv_"),
        "nested": metrics.of_set(nested),
        "split": {ratings.name: metrics.of_set(ratings) for ratings in trained.split},
        "external": external and metrics.of_set(external),
    }
    return Report(bundle, page, figures, trained.final.files)


def evaluation_report(bundle: Bundle, table: Table, ratings: Ratings) -> Report:
    page = Page(
        title=f"Validation of the model {bundle.name}",
        lead=_lead(ratings),
        lead_words=f"{capital(_subject(bundle, ratings))}. They are new to the model, which comes from "
        f"{bundle.source}. For research use.",
        warnings=cautions.about_ratings(bundle, table, ratings),
        sections=[
            Section("Data and methods", sections.source(bundle, table)),
            Section("Participants", _participants(ratings.scale, table, {"Patients": table.cohort})),
            Section("Model specification", _specification(bundle)),
            Section("Performance", _judged(ratings)),
            Section("Use and limits", _use(bundle, ratings)),
        ],
    )
    figures = {
        "model": bundle.name,
        **metrics.headline(ratings),
        "models": metrics.of_set(ratings),
    }
    return Report(bundle, page, figures)


def _lead(ratings: Ratings) -> str:
    found = ratings.headline()
    return f"{ratings.scale.metric}: {in_full(found) if found else interval(None)}"


def _subject(bundle: Bundle, ratings: Ratings) -> str:
    scale, cohort = ratings.scale, ratings.cohort
    return (
        f"the {scale.names[RADIOMICS]} for the {scale.recipe.outcome} in {bundle.population}: {len(cohort)} "
        f"patients, of whom {cohort.event.sum()} have {scale.advanced}, which counts as the event"
    )


def _participants(scale: Scale, table: Table, cohorts: dict[str, Cohort]) -> Blocks:
    cohort = table.cohort
    groups = {capital(scale.advanced): cohort.take(cohort.event), "The others": cohort.take(~cohort.event)}
    return [flow(table), tables.stages(scale, cohorts), baseline("Patients by outcome.", groups)]


def _development(trained: Trained, table: Table) -> Blocks:
    pipeline, network = trained.final.pipeline, trained.final.stagers[RADIOMICS].network
    caption = "Features after each step, on the whole development set."
    first = "From the network" if network else "In the table"
    blocks: Blocks = [sections.step_counts(trained.nested.cohort, pipeline, caption, first)]
    if "lasso" in pipeline.named_steps:
        blocks.append(lasso_path(pipeline["lasso"].path_))
    elif not network:
        blocks.append(tables.associations(table.cohort))
    return blocks + ([dice(table.dice)] if table.dice else [])


def _specification(bundle: Bundle) -> Blocks:
    stagers = bundle.all_of(Stager)
    images = stagers[RADIOMICS]
    if images.regressor:
        caption = (
            f"The inputs of the {images.name}, each as {SCALED}. The rest of the model is in "
            f"{images.regressor.file}. A weight counts only in the rule for scans far from the training data."
        )
        grids = [tables.terms(caption, "Weight", images.terms)]
    else:
        caption = f"The {images.name} is the intercept + Σ coefficient × {SCALED}."
        grids = [tables.terms(caption, "Coefficient", images.terms, ("Intercept", images.intercept))]
    for stager in stagers.values():
        if blend := stager.blend:
            caption = (
                f"The {stager.name} is the intercept + coefficient × {images.name} + Σ coefficient × {SCALED}. "
                "Enzymes are in U/L, platelets in 10⁹/L, proteins in g/dL and bilirubin in mg/dL."
            )
            fixed = ("Intercept", blend.intercept), (images.name, blend.weight)
            grids.append(tables.terms(caption, "Coefficient", blend.factors, *fixed))
    return [*grids, tables.cutoffs(stagers)]


def _judged(ratings: Ratings) -> Blocks:
    if not ratings.models:
        return [f"{ratings.name}: too few patients with and without {ratings.scale.advanced} to judge by."]
    return [
        tables.discrimination(ratings),
        tables.comparisons(ratings),
        *roc_curves(ratings),
        *boxes(ratings),
        tables.at_cutoffs(ratings),
        *tables.confusion(ratings),
        tables.calibration(ratings),
        *probability_curves(ratings),
        tables.subgroups(ratings),
    ]


def _split(sets: list[Ratings]) -> Section:
    training, *tests = sets
    if not tests:
        words = "The deployed model on its own patients. These figures flatter; the paper's design is the folds above."
        return Section("Apparent fit", [words, tables.discrimination(training)])
    sides = {"Training": training.cohort, "Test": tests[0].cohort}
    return Section(
        "The paper's split",
        [
            f"As in the paper, a separate fit to {len(training.cohort)} random patients is tested on the other "
            f"{len(tests[0].cohort)}. {sections.ONE_SPLIT}",
            baseline("The two sides of the split.", sides),
            tables.stages(training.scale, sides),
            *map(tables.discrimination, sets),
            tables.comparisons(tests[0]),
            *map(tables.at_cutoffs, sets),
            tables.calibration(tests[0]),
        ],
    )


def _use(bundle: Bundle, ratings: Ratings) -> Blocks:
    return [
        sections.far_rule(bundle, "answer", ratings.far),
        *[sections.SHARED_TRAINING] * ratings.cross_validated,
        "Scanners, contrast timing and the mix of stages differ between hospitals, so validate before use elsewhere.",
        sections.FOR_THE_AUTHORS,
    ]
