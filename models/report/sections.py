"""The parts that every recipe's report has."""

from datetime import date

import numpy as np
from sklearn.pipeline import Pipeline

from analysis.scan_kinds import Modality
from analysis.volume import Array
from models import domain
from models.bundle import Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import smaller_group
from models.cohort.table import Table
from models.recipes.recipe import Target
from models.report.blocks import Blocks, Grid

NO_EXTERNAL = "There is no external test set. When you have one, use the command hepanode model evaluate."
ONE_SPLIT = (
    "One split is noisier than the nested figures above, and figures on the training set are apparent: "
    "they flatter."
)
SHARED_TRAINING = (
    "The folds share training patients, so their predictions are not independent. The interval of a cross-validated "
    "AUC, Obuchowski index or C-index therefore has twice the variance that DeLong's method or the jackknife gives. "
    "That suits a model without a signal, and is cautious for a strong one. The other cross-validated intervals, "
    "the time-dependent AUC's among them, and the p-values make no such allowance."
)
FOR_THE_AUTHORS = (
    "Hepanode cannot know these items of TRIPOD+AI, which a publication needs: the setting; how "
    "eligibility and the outcome were established, and whether blind to the predictors; treatments; ethics approval, "
    "funding and conflicts of interest; protocol and registration; data sharing; and patient involvement."
)
STEPS = {
    "reproducible": "Reproducible between masks",
    "standardise": "Varying and mostly known",
    "uncorrelated": "After pruning by correlation",
    "independent": "After pruning by VIF",
    "ranked": "Added until the AUC levelled off",
    "associated": "Associated with the stage",
    "strongest": "Most associated with the class",
    "lasso": "Chosen by the LASSO",
}


def development(bundle: Bundle, table: Table) -> Blocks:
    cohort, terms = table.cohort, len(bundle.radiomics.terms)
    survival = bundle.about.target is Target.SURVIVAL
    events = int(cohort.event.sum()) if survival else smaller_group(cohort)
    kind = "deaths" if survival else "patients of the rarer outcome"
    size = f"The sample is what the table held, with {events} {kind}"
    if terms and bundle.features:  # a network learns from the slices instead
        size += f": {events / len(cohort.names):.3f} for each candidate feature"
        size += f", and {events / terms:.1f} for each one kept"
    decisions = Grid(
        "Each decision, as stored in the model.", ("Step", "What was done"), list(bundle.choices.items())
    )
    return [*source(bundle, table), f"{size}.", decisions]


def step_counts(cohort: Cohort, pipeline: Pipeline, caption: str, first: str = "In the table") -> Grid:
    rows = [[STEPS[name], f"{len(step.kept_):,}"] for name, step in pipeline.steps[:-1]]
    return Grid(caption, ("Step", "Features"), [[first, f"{len(cohort.names):,}"], *rows])


def source(bundle: Bundle, table: Table) -> Blocks:
    made, cohort, protocol = table.made_with, table.cohort, bundle.about.protocol
    how = "by another tool"
    if made:
        settings, gas = made.method.settings, ", without bowel gas" * made.method.without_gas
        unit = "HU" if protocol.modality is Modality.CT else "in normalised intensities"
        how = (
            f"by {made.software} with weights {made.method.weights}, at {settings.spacing} mm and a bin width of "
            f"{settings.bin_width:g} {unit}{gas}"
        )
    missing = np.isnan(cohort.features)
    gaps = f"Patients who lack some: {missing.any(axis=1).sum()}, with {missing.mean():.1%} of all values missing."
    blocks: Blocks = [
        f"The table {table.path.name} has {len(cohort.names):,} features, made {how}. "
        + (gaps if missing.any() else "No value is missing.")
    ]
    if dates := sorted(filter(None, (patient.study_date for patient in cohort.patients))):
        first, last = (date.fromisoformat(day) for day in (dates[0], dates[-1]))
        blocks.append(f"The scans were taken from {first} to {last}.")
    if made and (drawn := protocol.drawn):
        blocks.append(
            f"The {drawn.words} was drawn by hand, as in the paper."
            if made.method.drawn
            else f"The {drawn.words} is automatic, and only an approximation of what the paper drew by hand."
        )
    blocks.append(table.account)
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


def intervals(cross_validated: bool) -> str:
    return f"Intervals are 95%, from DeLong's variance{', doubled for cross-validation' * cross_validated}."


def far_rule(bundle: Bundle, answer: str, far: Array) -> str:
    """It names only the conditions that the training table recorded, since the node checks no others."""
    rules = [
        f"over {domain.MOST_WEIGHT_FAR_OUT:.0%} of the model's weight is on features that lie beyond their limits "
        f"by {domain.BEYOND_RANGE:.0%} of the range between them"
    ]
    if known := bundle.domain:
        conditions = (
            (
                known.slice_mm,
                f"its slices are {domain.THICKNESS_FACTOR} times thinner or thicker than any in training",
            ),
            (known.kvp, f"its kVp is over {domain.KVP_MARGIN} away"),
            (known.kernel_classes, "its kernel class is new"),
            (
                known.oral_contrast_ml,
                f"it has over {domain.ORAL_CONTRAST_FACTOR} times the most dense oral contrast and over "
                f"{domain.HARMLESS_ORAL_CONTRAST_ML} mL",
            ),
        )
        rules += [words for recorded, words in conditions if recorded]
    return (
        f"The node withholds the {answer} for a scan far from the training data: if {', or '.join(rules)}. "
        f"That applies to {far.mean():.1%} of the held-out scans, which stay in the figures here."
    )
