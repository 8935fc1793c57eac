"""The reports of `train` and `model evaluate`, in the order of the TRIPOD+AI checklist."""

from collections.abc import Mapping

from models.bundle import Bundle
from models.cohort.cohort import Cohort
from models.cohort.table import Table
from models.predictors.survival import Forest
from models.report import sections
from models.report.blocks import Blocks, Grid, Page, Section
from models.report.survival import cautions, figures, tables
from models.report.tables import baseline, flow
from models.report.words import in_full, interval, p_value
from models.survival.prognosis import Prognoses
from models.survival.training import Trained

STEPS = ("Candidates", sections.STEPS["standardise"], sections.STEPS["uncorrelated"], "In the model")
QUOTED = (
    "Above, each fold made its own cut-offs. The node has one pair for each model, so the survival that it gives with "
    "a risk group is from the same held-out scores under those. They were chosen on these patients, which sets the "
    "groups a little further apart than they will be."
)


def training_page(trained: Trained) -> Page:
    bundle, data, nested, quoted = trained.bundle, trained.data, trained.nested, trained.quoted
    cohorts = {"Development": nested.cohort}
    external: Blocks = [sections.NO_EXTERNAL]
    if trained.external:
        cohorts["External"] = trained.external.cohort
        external = [
            f"The deployed models on {data.external_name}, never trained on.",
            baseline("The development and external sets.", cohorts),
            *_judged(trained.external),
            tables.against_quoted(bundle.all_of(Forest), trained.external.scored()),
            tables.between_sets(trained.quoted, trained.external),
        ]
    lead, lead_words = _lead(bundle, nested)
    return Page(
        title=f"Development of the model {bundle.name}",
        lead=lead,
        lead_words=f"Nested cross-validation of {lead_words}",
        warnings=cautions.about_performance(bundle, data.table, nested) + cautions.about_training(trained),
        sections=[
            Section("Data and methods", sections.development(bundle, data.table)),
            Section("Participants", _participants(data.table, cohorts)),
            Section("Model development", _development(trained)),
            Section("Performance", _judged(nested)),
            Section("What the node will quote", [QUOTED, tables.groups(quoted.name, quoted.scored())]),
            Section("External test", external),
            Section("The paper's 85:15 split", _split(trained)),
            Section("Use and limits", _limits(bundle, nested)),
        ],
    )


def evaluation_page(bundle: Bundle, table: Table, prognoses: Prognoses) -> Page:
    lead, lead_words = _lead(bundle, prognoses)
    cut_offs = {model: one.cut_offs for model, one in bundle.all_of(Forest).items()}
    densities = figures.score_densities([prognoses], {model: cut_offs[model] for model in prognoses.scored()})
    calibration = tables.against_quoted(bundle.all_of(Forest), prognoses.scored())
    return Page(
        title=f"Validation of the model {bundle.name}",
        lead=lead,
        lead_words=f"A test on new patients of {lead_words} The model is unchanged from {bundle.source}.",
        warnings=cautions.about_performance(bundle, table, prognoses),
        sections=[
            Section("Data and methods", sections.source(bundle, table)),
            Section("Participants", _participants(table, {"Patients": table.cohort})),
            Section("Performance", [*_judged(prognoses), calibration, densities]),
            Section("Use and limits", _limits(bundle, prognoses)),
        ],
    )


def _lead(bundle: Bundle, prognoses: Prognoses) -> tuple[str, str]:
    model, found = prognoses.headline()
    return (
        f"C-index {in_full(found.c_index)}",
        f"the {model} model for {bundle.about.outcome} in {bundle.population}: {len(found.died)} patients, "
        f"{found.died.sum()} deaths. For research use.",
    )


def _participants(table: Table, cohorts: Mapping[str, Cohort]) -> Blocks:
    died = table.cohort.event
    blocks: Blocks = [flow(table), tables.follow_up(cohorts)]
    if not died.all():
        groups = {"Died": table.cohort.take(died), "Censored": table.cohort.take(~died)}
        blocks.append(baseline("Patients by outcome.", groups))
    return blocks


def _development(trained: Trained) -> Blocks:
    grown = trained.final.grown
    columns = [
        [
            *(f"{count:,}" for count in (*one.inputs, len(one.forest.terms))),
            *(f"{cut:.1f}" for cut in one.forest.cut_offs),
        ]
        for one in grown.values()
    ]
    steps = (*STEPS, "Intermediate risk from a score of", "High risk from a score of")
    return [
        Grid(
            "The deployed models: inputs after each step, and the cut-offs.",
            ("", *map(str.capitalize, grown)),
            list(zip(steps, *columns, strict=True)),
        ),
        *(figures.importance(model, one) for model, one in grown.items()),
    ]


def _judged(prognoses: Prognoses) -> Blocks:
    blocks: Blocks = [tables.discrimination([prognoses])]
    if (repeats := len(prognoses.far)) > 1:
        blocks.append(f"The C-index is the mean of {repeats} repeats; all else is from the first.")
    if gain := prognoses.gain():
        blocks.append(
            f"In the patients whom both models scored, the clinical data change the C-index by {interval(gain, 3)}, "
            f"p {p_value(gain.p)}."
        )
    return blocks + _by_group(prognoses)


def _by_group(prognoses: Prognoses) -> Blocks:
    name, scored = prognoses.name, prognoses.scored()
    if not scored:
        return [f"{name}: too few deaths to judge by."]
    return [figures.survival_curves(name, scored), tables.groups(name, scored), tables.hazards(name, scored)]


def _split(trained: Trained) -> Blocks:
    training, test = trained.split
    sides = {"Training": training.cohort, "Test": test.cohort}
    return [
        f"As in the paper, a separate fit to a random 85% is tested on the other 15%. {sections.ONE_SPLIT}",
        baseline("The two sides of the split.", sides),
        tables.discrimination(trained.split),
        figures.score_densities(trained.split, {m: trained.split_cut_offs[m] for m in training.scored()}),
        *_by_group(training),
        *_by_group(test),
        tables.between_sets(training, test),
    ]


def _limits(bundle: Bundle, prognoses: Prognoses) -> Blocks:
    return [
        "The node uses the integrated model if that beats chance and all its clinical inputs are known, and "
        "otherwise the radiomics model. It cannot activate a bundle whose radiomics model does not.",
        sections.far_rule(bundle, "risk group", prognoses.far),
        *[sections.SHARED_TRAINING] * prognoses.cross_validated,
        "Censoring at transplant assumes that those patients would have fared like the others. The model knows "
        "nothing of treatment: a group's survival is that under the care that these patients got.",
        sections.FOR_THE_AUTHORS,
    ]
