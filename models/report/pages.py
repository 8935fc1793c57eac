"""The reports of `train` and `model evaluate`, in the order of the TRIPOD+AI checklist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from models import domain
from models.bundle import Bundle
from models.cohort.cohort import Cohort
from models.cohort.table import Table
from models.evaluation import Evaluated
from models.performance import Predictions
from models.report import cautions, tables
from models.report.blocks import Grid, Page, Picture, Section
from models.report.curves import curves, violins
from models.report.explanations import by_region, importance, shap
from models.report.words import MODELS, region
from models.validation import Validated

Blocks = list[str | Grid | Picture]
FOR_THE_AUTHORS = (
    "Hepanode cannot know these items of TRIPOD+AI, which a publication needs: the setting and dates; how "
    "eligibility and the outcome were established, and whether blind to the predictors; treatments; ethics approval, "
    "funding and conflicts of interest; protocol and registration; data sharing; and patient involvement."
)
STEP_WORDS = {
    "reproducible": "Reproducible between masks",
    "standardise": "Varying and mostly known",
    "uncorrelated": "After pruning by correlation",
    "independent": "After pruning by VIF",
    "ranked": "Added until the AUC levelled off",
}


@dataclass(frozen=True)
class Account:
    """What one way of fitting adds to the report of its training."""

    development: Sequence[str | Grid | Picture] = ()
    specification: Sequence[Grid | Picture] = ()
    warnings: Sequence[str] = ()
    split_title: str = "A single split"


def training_page(trained: Validated[Any], account: Account | None = None) -> Page:
    account = account or Account()
    bundle, data, nested, split = trained.bundle, trained.data, trained.nested, trained.split
    found, cohorts = nested.headline(), {"Development": nested.cohort}
    participants: Blocks = [_by_outcome(bundle, nested.cohort)]
    external: Blocks = [
        "There is no external test set. When you have one, use the command hepanode model evaluate."
    ]
    if trained.external:
        cohorts["External"] = trained.external.cohort
        participants.append(tables.baseline("The development and external sets.", cohorts))
        external = [
            f"The deployed models on {data.external_name}, never trained on.",
            *_judged(trained.external),
        ]
    by_split: Blocks = [
        f"{trained.design.split.words} One split is noisier than the nested figures above, and figures on the "
        "training set are apparent: they flatter.",
        tables.baseline(
            "The two sides of the split.", {"Training": split[0].cohort, "Test": split[1].cohort}
        ),
        *tables.performance("The split.", split, list(MODELS)),
        tables.gains(split),
        tables.between_sets(split),
        violins(split, bundle.about.abbreviation),
        *(picture for predictions in split for picture in curves(predictions)),
    ]
    methods = Grid(
        "Each decision, as stored in the model.", ("Step", "What was done"), list(bundle.choices.items())
    )
    return Page(
        title=f"Development of the model {bundle.name}",
        lead=f"AUC {found.auc.value:.2f} (95% interval {found.auc.low:.2f} to {found.auc.high:.2f})",
        lead_words=f"Nested cross-validation of the radiomics model for {_purpose(bundle)}: {found.patients} "
        f"patients with a known outcome, {found.events} events. For research use.",
        warnings=cautions.about_performance(bundle, data.table, nested, found)
        + cautions.about_training(trained, found)
        + list(account.warnings),
        sections=[
            Section("Data and methods", [*_source(bundle, data.table), methods]),
            Section("Participants", [*tables.flow(data.table, cohorts), *participants]),
            Section("Model development", [*account.development, _outlines(data.table)]),
            Section("Model specification", [*_specification(bundle, nested.cohort), *account.specification]),
            Section("Performance", [*_judged(nested, list(MODELS)), tables.subgroups(nested)]),
            Section("External test", external),
            Section(account.split_title, by_split),
            Section("Use and limits", _limits(bundle, nested)),
        ],
    )


def evaluation_page(evaluated: Evaluated, specification: Sequence[Grid | Picture] = ()) -> Page:
    bundle, table, predictions = evaluated.bundle, evaluated.table, evaluated.predictions
    found = predictions.headline()
    judged: Blocks = [*_judged(predictions), violins([predictions], bundle.about.abbreviation)]
    return Page(
        title=f"Validation of the model {bundle.name}",
        lead=f"AUC {found.auc.value:.2f} (95% interval {found.auc.low:.2f} to {found.auc.high:.2f})",
        lead_words=f"The radiomics model for {_purpose(bundle)}, unchanged, on {found.patients} new patients with "
        f"{found.events} events. It comes from {bundle.source}. For research use.",
        warnings=cautions.about_performance(bundle, table, predictions, found),
        sections=[
            Section("Data and methods", _source(bundle, table)),
            Section(
                "Participants",
                [*tables.flow(table, {"Patients": table.cohort}), _by_outcome(bundle, table.cohort)],
            ),
            Section("Model specification", [*_specification(bundle, table.cohort), *specification]),
            Section("Performance", [*judged, tables.subgroups(predictions)]),
            Section("Use and limits", _limits(bundle, predictions)),
        ],
    )


def step_counts(cohort: Cohort, pipeline: Pipeline, caption: str) -> Grid:
    rows = [[STEP_WORDS[name], f"{len(step.kept_):,}"] for name, step in pipeline.steps[:-1]]
    return Grid(caption, ("Step", "Features"), [["In the table", f"{len(cohort.names):,}"], *rows])


def _purpose(bundle: Bundle) -> str:
    return " ".join(filter(None, (bundle.about.outcome, bundle.about.horizon, "in", bundle.population)))


def _source(bundle: Bundle, table: Table) -> Blocks:
    made, cohort = table.made_with, table.cohort
    how = "by another tool"
    if made:
        settings, gas = made.method.settings, ", without bowel gas" * made.method.without_gas
        how = (
            f"by {made.software} with weights {made.method.weights}, at {settings.spacing} mm and a bin width of "
            f"{settings.bin_width:g} HU{gas}"
        )
    missing = cohort.features != cohort.features
    gaps = f"Patients who lack some: {missing.any(axis=1).sum()}, with {missing.mean():.1%} of all values missing."
    blocks: Blocks = [
        f"The table {table.path.name} has {len(cohort.names):,} features, made {how}. "
        + (gaps if missing.any() else "No value is missing.")
    ]
    if made and (drawn := bundle.about.protocol.drawn):
        blocks.append(
            f"The {drawn.words} was drawn by hand, as in the paper."
            if made.method.drawn
            else f"The {drawn.words} is automatic, and only an approximation of what the paper drew by hand."
        )
    if table.ignored_columns:
        blocks.append(f"Columns that were not used: {', '.join(table.ignored_columns[:60])}.")
    if bundle.criteria:
        blocks.append(
            f"The population's criteria, which Hepanode does not verify: {'; '.join(bundle.criteria)}."
        )
    if bundle.about.horizon_days and all(patient.record.days is None for patient in cohort.patients):
        blocks.append(
            "The table gives no follow-up times, so every patient counts as followed to the horizon."
        )
    return blocks


def _by_outcome(bundle: Bundle, cohort: Cohort) -> Grid:
    name = bundle.about.abbreviation
    groups = {name: cohort.take(cohort.event), f"No {name}": cohort.take(~cohort.event & ~cohort.censored)}
    return tables.baseline("Patients by outcome.", groups)


def _outlines(table: Table) -> str | Grid:
    if table.dice:
        return tables.dice(table.dice)
    return "No corrected masks were given, so the outlines' accuracy is not measured."


def _specification(bundle: Bundle, cohort: Cohort) -> Blocks:
    blocks: Blocks = [*shap("radiomics", bundle.logistic["radiomics"], cohort)]
    regions = by_region(importance(bundle.logistic["radiomics"], cohort))
    total = sum(regions.values()) or 1
    shares = [[region(name).capitalize(), f"{weight / total:.0%}"] for name, weight in regions.items()]
    blocks.append(
        Grid("Each region's share of the radiomics model's mean |SHAP|.", ("Region", "Share"), shares)
    )
    if bundle.integrated:
        blocks += shap("integrated", bundle.logistic["integrated"], cohort)
    blocks += [tables.coefficients(name, predictor) for name, predictor in bundle.logistic.items()]
    return [*blocks, tables.bins(bundle.logistic["radiomics"])]


def _judged(predictions: Predictions, models: list[str] | None = None) -> Blocks:
    caption = f"{predictions.name}."
    if (repeats := len(predictions.far)) > 1:
        caption += f" The AUC is the mean of {repeats} repeats; all else is from the first."
    if predictions.cohort.censored.any():
        caption += " All figures but the counts are weighted for censoring."
    grids = tables.performance(caption, [predictions], models or list(MODELS)[:3])
    return [*grids, tables.gains([predictions]), *curves(predictions)]


def _limits(bundle: Bundle, predictions: Predictions) -> Blocks:
    rule = (
        f"The node withholds the probability for a scan far from the training data: if over "
        f"{domain.MOST_WEIGHT_FAR_OUT:.0%} of the model's weight is on features that lie beyond their limits by "
        f"{domain.BEYOND_RANGE:.0%} of the range between them"
    )
    if bundle.domain:
        rule += (
            f", or its slices are {domain.THICKNESS_FACTOR} times thinner or thicker than any in training, its kVp "
            f"is over {domain.KVP_MARGIN} away, its kernel class is new, or it has over {domain.ORAL_CONTRAST_FACTOR} "
            f"times the most dense oral contrast and over {domain.HARMLESS_ORAL_CONTRAST_ML} mL"
        )
    weights = " and the censoring weights as known" if bundle.about.horizon_days else ""
    return [
        f"{rule}. That applies to {predictions.far.mean():.1%} of the held-out scans, which stay in the figures here.",
        f"The intervals treat predictions as independent{weights}; for cross-validation "
        "they are somewhat too narrow. The interval that the node gives with a probability is that of the "
        "calibration line, and leaves out the uncertainty of which features were chosen.",
        "The rate of events differs between hospitals, so validate and recalibrate before use elsewhere.",
        FOR_THE_AUTHORS,
    ]
