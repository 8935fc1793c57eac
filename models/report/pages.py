"""The reports of `train` and `model evaluate`, in the order of the TRIPOD+AI checklist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.table import Table
from models.evaluation import Evaluated
from models.performance import Predictions
from models.report import cautions, sections, tables
from models.report.blocks import Blocks, Grid, Page, Picture, Section
from models.report.curves import curves, violins
from models.report.explanations import by_region, importance, shap
from models.report.words import MODELS, in_full, region
from models.validation import Validated

CENSORING = (
    "The censoring weights assume that patients who were lost would have fared like those still followed, "
    "and the intervals take the weights as known."
)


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
    external: Blocks = [sections.NO_EXTERNAL]
    if trained.external:
        cohorts["External"] = trained.external.cohort
        participants.append(tables.baseline("The development and external sets.", cohorts))
        external = [
            f"The deployed models on {data.external_name}, never trained on.",
            *_judged(trained.external),
        ]
    by_split: Blocks = [
        f"{trained.design.split.words} {sections.ONE_SPLIT} Nothing in this section is from the deployed models.",
        tables.baseline(
            "The two sides of the split.", {"Training": split[0].cohort, "Test": split[1].cohort}
        ),
        *tables.performance("The split.", split, list(MODELS)),
        tables.gains(split),
        tables.between_sets(split),
        violins(split, bundle.about.abbreviation),
        *(picture for predictions in split for picture in curves(predictions)),
    ]
    return Page(
        title=f"Development of the model {bundle.name}",
        lead=f"AUC {in_full(found.auc)}",
        lead_words=f"Nested cross-validation of the radiomics model for {_purpose(bundle)}: {found.patients} "
        f"patients with a known outcome, {found.events} events.{_outside(trained)} For research use.",
        warnings=cautions.about_performance(bundle, data.table, nested, found)
        + cautions.about_training(trained, found)
        + list(account.warnings),
        sections=[
            Section("Data and methods", sections.development(bundle, data.table)),
            Section("Participants", [tables.flow(data.table), tables.outcomes(cohorts), *participants]),
            Section("Model development", [*account.development, _outlines(data.table)]),
            Section("Model specification", [*_specification(bundle, nested.cohort), *account.specification]),
            Section(
                "Performance",
                [_optimism(bundle, nested), *_judged(nested, list(MODELS)), tables.subgroups(nested)],
            ),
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
        lead=f"AUC {in_full(found.auc)}",
        lead_words=f"The radiomics model for {_purpose(bundle)}, unchanged, on {found.patients} new patients with "
        f"{found.events} events. It comes from {bundle.source}. For research use.",
        warnings=cautions.about_performance(bundle, table, predictions, found),
        sections=[
            Section("Data and methods", sections.source(bundle, table)),
            Section(
                "Participants",
                [
                    tables.flow(table),
                    tables.outcomes({"Patients": table.cohort}),
                    _by_outcome(bundle, table.cohort),
                ],
            ),
            Section("Model specification", [*_specification(bundle, table.cohort), *specification]),
            Section("Performance", [*judged, tables.subgroups(predictions)]),
            Section("Use and limits", _limits(bundle, predictions)),
        ],
    )


def with_update(page: Page, old: Bundle, new: Bundle) -> Page:
    """The validation of `old`, and what recalibrating made of it."""
    blocks: Blocks = [
        f"The new model {new.name} was fitted to these patients, so only further ones can show its calibration. "
        f"All other sections are about {old.name}.",
        tables.update(old.logistic, new.logistic),
        *(tables.coefficients(name, predictor) for name, predictor in new.logistic.items()),
    ]
    dropped = [
        f"{new.name} has no {name} model: too few of these patients have all clinical flags to recalibrate it."
        for name in old.logistic
        if name not in new.logistic
    ]
    return replace(
        page,
        title=f"Recalibration of the model {old.name} to {new.name}",
        lead_words=f"Before recalibration. {page.lead_words}",
        warnings=[*page.warnings, *dropped],
        sections=[*page.sections[:-1], Section("Model updating", blocks), page.sections[-1]],
    )


def _purpose(bundle: Bundle) -> str:
    return " ".join(filter(None, (bundle.about.outcome, bundle.about.horizon, "in", bundle.population)))


def _outside(trained: Validated[Any]) -> str:
    found = trained.external and trained.external.performance(RADIOMICS)
    return f" In the external test its AUC is {in_full(found.auc)}." if found else ""


def _optimism(bundle: Bundle, nested: Predictions) -> str:
    apparent = Predictions.of("", nested.cohort, bundle.logistic, None).headline().auc.value
    return (
        f"On its own patients the deployed radiomics model has an apparent AUC of {apparent:.2f}, so its optimism "
        f"is about {apparent - nested.headline().auc.value:z.2f}. The figures below are from held-out patients."
    )


def _by_outcome(bundle: Bundle, cohort: Cohort) -> Grid:
    name = bundle.about.abbreviation
    groups = {name: cohort.take(cohort.event), f"No {name}": cohort.take(~cohort.event & ~cohort.censored)}
    return tables.baseline("Patients by outcome.", groups)


def _outlines(table: Table) -> str | Grid:
    if table.dice:
        return tables.dice(table.dice)
    return "No corrected masks were given, so the outlines' accuracy is not measured."


def _specification(bundle: Bundle, cohort: Cohort) -> Blocks:
    blocks: Blocks = [*shap(RADIOMICS, bundle.logistic[RADIOMICS], cohort)]
    regions = by_region(importance(bundle.logistic[RADIOMICS], cohort))
    total = sum(regions.values()) or 1
    shares = [[region(name).capitalize(), f"{weight / total:.0%}"] for name, weight in regions.items()]
    blocks.append(
        Grid("Each region's share of the radiomics model's mean |SHAP|.", ("Region", "Share"), shares)
    )
    if bundle.integrated:
        blocks += shap(INTEGRATED, bundle.logistic[INTEGRATED], cohort)
    blocks += [tables.coefficients(name, predictor) for name, predictor in bundle.logistic.items()]
    return [*blocks, tables.bins(bundle.logistic[RADIOMICS])]


def _judged(predictions: Predictions, models: list[str] | None = None) -> Blocks:
    caption = f"{predictions.name}."
    if (repeats := len(predictions.far)) > 1:
        caption += f" The AUC is the mean of {repeats} repeats; all else is from the first."
    if predictions.cohort.censored.any():
        caption += " All figures but the counts are weighted for censoring."
    grids = tables.performance(caption, [predictions], models or list(MODELS)[:3])
    return [*grids, tables.gains([predictions]), *curves(predictions)]


def _limits(bundle: Bundle, predictions: Predictions) -> Blocks:
    return [
        sections.far_rule(bundle, "probability", predictions.far),
        *[sections.SHARED_TRAINING] * predictions.cross_validated,
        *[CENSORING] * bool(predictions.cohort.censored.any()),
        "The interval that the node gives with a probability is that of the "
        "calibration line, and leaves out the uncertainty of which features were chosen.",
        "The rate of events differs between hospitals, so validate and recalibrate before use elsewhere.",
        sections.FOR_THE_AUTHORS,
    ]
