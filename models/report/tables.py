"""The report's tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from analysis.volume import Array
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS
from models.clinical.facts import FACTS, Amount
from models.cohort.cohort import Cohort
from models.cohort.outcome import Fate
from models.cohort.table import Table
from models.feature_names import in_words
from models.learning.recalibration import SLOPE_PRIOR_SD
from models.performance import Performance, Predictions
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.report.blocks import Grid
from models.report.sections import intervals
from models.report.words import DEPLOYED, MODELS, interval, p_value, proportion, region
from models.statistics.baseline import compare_numbers, compare_shares
from models.statistics.roc import unpaired_p
from models.tables.sheet import key

DICE_CRITERION = 0.85


def flow(table: Table) -> Grid:
    left_out = ([f"Left out: {why}", str(n)] for why, n in table.left_out.items())
    rows = [["In the table", str(table.rows)], *left_out, ["Analysed", str(len(table.cohort))]]
    earlier = " Studies that never reached the table are in its exclusions.csv." * bool(table.made_with)
    return Grid(f"From rows to patients.{earlier}", ("Rows", "Number"), rows)


def outcomes(cohorts: Mapping[str, Cohort]) -> Grid:
    def counts(words: str, fate: Fate) -> list[str]:
        return [words, *(str(cohort.count(fate)) for cohort in cohorts.values())]

    everyone = ["All", *(str(len(cohort)) for cohort in cohorts.values())]
    rates = [f"{np.average(cohort.event, weights=cohort.weights):.1%}" for cohort in cohorts.values()]
    if all(cohort.horizon_days is None for cohort in cohorts.values()):
        rows = [counts("With the outcome", Fate.EVENT), counts("Without", Fate.FREE)]
        return Grid("Outcomes.", ("", *cohorts), [*rows, everyone, ["Share with the outcome", *rates]])
    return Grid(
        "How follow-up ended. Death or transplant first counts as no event.",
        ("", *cohorts),
        [*(counts(fate.capitalize(), fate) for fate in Fate), everyone, ["Cumulative incidence", *rates]],
    )


def baseline(caption: str, groups: Mapping[str, Cohort]) -> Grid:
    """Two groups side by side. A characteristic that nobody has is left out."""

    def values(cohort: Cohort) -> Iterator[tuple[str, bool, Array]]:
        records = [patient.record for patient in cohort.patients]
        yield "Age, years", True, np.array([record.age for record in records], float)
        yield "Male", False, np.array([record.sex and record.sex == "M" for record in records], float)
        for flag in records[0].flags:
            yield (
                flag.replace("_", " ").capitalize(),
                False,
                np.array([r.flags[flag] for r in records], float),
            )
        for fact in (fact for fact in FACTS.values() if isinstance(fact, Amount)):
            yield ", ".join(filter(None, (in_words(fact.name), fact.unit))), True, cohort.clinical(fact.name)
        yield "Slice thickness, mm", True, np.array([scan.slice_mm for scan in cohort.conditions], float)
        yield "Tube voltage, kVp", True, np.array([scan.kvp for scan in cohort.conditions], float)

    rows = []
    for (name, numeric, first), (_, _, second) in zip(*map(values, groups.values()), strict=True):
        unknown = int(np.isnan(first).sum() + np.isnan(second).sum())
        if unknown < len(first) + len(second):
            compared = (compare_numbers if numeric else compare_shares)(first, second)
            rows.append(
                [name, compared.first, compared.second, str(unknown), p_value(compared.p), compared.test]
            )
    header = ("", *(f"{name} ({len(cohort)})" for name, cohort in groups.items()), "Unknown", "p", "Test")
    return Grid(f"{caption} Mean ± SD, median (quartiles) or count.", header, rows)


def _each(sets: Sequence[Predictions], models: Sequence[str]) -> Iterator[tuple[list[str], Performance]]:
    """Each set's models, with the cells that name them. A single set needs no name."""
    for predictions in sets:
        for model in (model for model in models if model in predictions.probability):
            if performance := predictions.performance(model):
                yield [predictions.name] * (len(sets) > 1) + [MODELS[model]], performance


def performance(caption: str, sets: Sequence[Predictions], models: Sequence[str] = DEPLOYED) -> list[Grid]:
    names = ["Set"] * (len(sets) > 1) + ["Model"]
    found = list(_each(sets, models))
    accuracy = [
        [
            *cells,
            f"{p.patients} ({p.events})",
            interval(p.auc),
            f"{p.brier:.3f}",
            f"{p.observed_risk * (1 - p.observed_risk):.3f}",
        ]
        for cells, p in found
    ]
    calibration = [
        [
            *cells,
            f"{p.observed_risk:.1%}",
            f"{p.predicted_risk:.1%}",
            interval(p.slope),
            interval(p.intercept),
            p_value(p.hosmer_lemeshow_p),
        ]
        for cells, p in found
    ]
    decisions = [
        [
            *cells,
            *map(proportion, (p.sensitivity, p.specificity, p.ppv, p.npv, p.accuracy)),
            *(str(p.confusion[real][called]) for real, called in ((1, 1), (1, 0), (0, 1), (0, 0))),
        ]
        for cells, p in found
        if p.confusion
    ]
    return [
        Grid(
            f"{caption} {intervals(sets[0].cross_validated)} "
            "Without a model, every patient would be given the observed risk.",
            (*names, "Patients (events)", "AUC", "Brier", "Brier without a model"),
            accuracy,
        ),
        Grid(
            "Their calibration. The ideal slope is 1, and the ideal intercept, with the slope held at 1, is 0.",
            (*names, "Observed risk", "Mean predicted", "Slope", "Intercept", "Hosmer-Lemeshow p"),
            calibration,
        ),
        Grid(
            "At the threshold from their own training data, with Wilson's intervals. PPV and NPV are the predictive "
            "values. The confusion matrix counts true and false (T, F) positives and negatives (P, N).",
            (*names, "Sensitivity", "Specificity", "PPV", "NPV", "Accuracy", "TP", "FN", "FP", "TN"),
            decisions,
        ),
    ]


def gains(sets: Sequence[Predictions]) -> Grid:
    pairs = (
        (INTEGRATED, RADIOMICS),
        (INTEGRATED, CLINICAL),
        (RADIOMICS, CLINICAL),
        ("penalised", "paper"),
    )
    rows = []
    for predictions in sets:
        for new, old in pairs:
            if {new, old} <= set(predictions.probability) and (gain := predictions.gain(new, old)):
                cells = [text for estimate in gain for text in (interval(estimate, 3), p_value(estimate.p))]
                rows.append([predictions.name, MODELS[new], MODELS[old], *cells])
    caption = (
        "Models compared on the same patients: paired DeLong test and integrated discrimination improvement."
    )
    return Grid(caption, ("Set", "Model", "Against", "Difference in AUC", "p", "IDI", "p"), rows)


def between_sets(sets: Sequence[Predictions]) -> Grid:
    rows = []
    for model in (model for model in DEPLOYED if model in sets[0].probability):
        found = [(predictions.name, p) for predictions in sets if (p := predictions.performance(model))]
        for (first_name, first), (second_name, second) in combinations(found, 2):
            p_unpaired = unpaired_p(first.auc, first.patients, second.auc, second.patients)
            rows.append(
                [
                    MODELS[model],
                    first_name,
                    second_name,
                    f"{first.auc.value - second.auc.value:+z.2f}",
                    p_value(p_unpaired),
                ]
            )
    caption = "Each model's AUC between sets, by the unpaired DeLong test. With few patients a large p proves little."
    return Grid(caption, ("Model", "Set", "Against", "Difference", "p"), rows)


def by_subgroup(cohort: Cohort) -> dict[str, Array]:
    """The patients of each sex, half of the ages and centre, where that is not everyone."""
    records = [patient.record for patient in cohort.patients]
    ages = np.array([record.age for record in records], float)
    groups = {name: np.array([r.sex == sex for r in records]) for name, sex in (("Women", "F"), ("Men", "M"))}
    if np.isfinite(ages).any():
        middle = np.nanmedian(ages)
        groups |= {f"Under {middle:g} years": ages < middle, f"{middle:g} years or older": ages >= middle}
    centres = {key(record.centre): record.centre.title() for record in records if record.centre}
    if len(centres) > 1:
        places = np.array([key(record.centre) for record in records])
        groups |= {f"Centre {name}": places == place for place, name in sorted(centres.items())}
    return {name: among for name, among in groups.items() if not among.all()}


def subgroups(predictions: Predictions) -> Grid:
    rows = [
        [name, f"{p.patients} ({p.events})", interval(p.auc), interval(p.intercept)]
        for name, among in by_subgroup(predictions.cohort).items()
        if (p := predictions.performance(RADIOMICS, among))
    ]
    return Grid(
        "The radiomics model in subgroups.",
        ("Group", "Patients (events)", "AUC", "Calibration intercept"),
        rows,
    )


def dice(by_region: Mapping[str, Array]) -> Grid:
    rows = []
    for name, values in by_region.items():
        if (known := values[np.isfinite(values)]).size:
            median = float(np.median(known))
            verdict = "met" if median >= DICE_CRITERION else "NOT MET"
            rows.append(
                [region(name).capitalize(), str(len(known)), f"{median:.3f}", f"{known.min():.3f}", verdict]
            )
    header = ("Region", "Patients", "Median Dice", "Lowest", f"Median at least {DICE_CRITERION}")
    return Grid("Automatic against corrected masks.", header, rows)


def coefficients(model: str, predictor: Predictor) -> Grid:
    def cells(term: Term) -> list[str]:
        numbers = (term.bins.mean, term.bins.scale) if term.bins else (term.mean, term.scale)
        return [term.feature, *map(_number, (term.coefficient, *numbers, term.low, term.high))]

    mean = "Mean"
    rule = "(value − mean) / scale, with each value held between its limits."
    if any(term.bins for term in predictor.terms):
        mean = "Mean bin"
        rule = "(bin − mean bin) / scale. The limits are of the feature's value, and only tell which scans are far out."
    threshold = "" if predictor.threshold is None else f" The threshold is {predictor.threshold:.1%}."
    return Grid(
        f"The {model} model. Log-odds = intercept + Σ coefficient × {rule}{threshold}",
        ("Term", "Coefficient", mean, "Scale", "Lower limit", "Upper limit"),
        [["Intercept", _number(predictor.intercept), "", "", "", ""], *map(cells, _by_weight(predictor))],
    )


def update(old: Mapping[str, Predictor], new: Mapping[str, Predictor]) -> Grid:
    def size(predictor: Predictor) -> float:
        return sum(abs(term.coefficient) for term in predictor.terms)

    rows = []
    for model, after in new.items():
        before = old[model]
        slope = size(after) / size(before) if size(before) else 1
        thresholds = ("" if p.threshold is None else f"{p.threshold:.1%}" for p in (before, after))
        rows.append(
            [MODELS[model], f"{after.intercept - slope * before.intercept:z.3f}", f"{slope:.3f}", *thresholds]
        )
    caption = (
        "New log-odds = intercept + slope × old log-odds. The slope has a normal prior of "
        f"1 ± {SLOPE_PRIOR_SD}, so it lies nearer to 1 than that under Performance."
    )
    return Grid(caption, ("Model", "Intercept", "Slope", "Old threshold", "New threshold"), rows)


def bins(predictor: Predictor) -> Grid:
    rows = [
        [in_words(term.feature), term.bins.equal, *map(_number, term.bins.edges)]
        for term in _by_weight(predictor)
        if term.bins
    ]
    numbers = range(1, max(map(len, rows), default=0) - 1)
    caption = "The bins, by the highest value that each holds. Anything higher is in one last bin."
    return Grid(caption, ("Feature", "Equal", *(f"Bin {number}" for number in numbers)), rows)


def _by_weight(predictor: Predictor) -> list[Term]:
    return sorted(predictor.terms, key=lambda term: -abs(term.coefficient))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.6g}"
