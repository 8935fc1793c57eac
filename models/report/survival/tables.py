"""The report's tables."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.cohort.follow_up import DAYS_PER
from models.cohort.outcome import Fate
from models.predictors.survival import GROUPS, Alive, Forest
from models.report.blocks import Grid
from models.report.words import interval, p_value
from models.statistics.hazards import log_hazard_ratios, log_rank_p
from models.statistics.kaplan_meier import Curve
from models.survival.prognosis import AUC_YEARS, LEAST_FOLLOWED, SURVIVAL_YEARS, Prognoses, Scored

ENDINGS = {
    Fate.EVENT: "Died",
    Fate.TRANSPLANTED: "Censored: marked as transplanted",
    Fate.LOST: "Censored otherwise",
}


def follow_up(cohorts: Mapping[str, Cohort]) -> Grid:
    sets = cohorts.values()
    rows = [
        *([words, *(str(cohort.count(fate)) for cohort in sets)] for fate, words in ENDINGS.items()),
        ["All", *(str(len(cohort)) for cohort in sets)],
        ["Median survival, months", *(_median(cohort.days, cohort.event) for cohort in sets)],
        ["Median follow-up, months", *(_median(cohort.days, ~cohort.event) for cohort in sets)],
    ]
    return Grid(
        "How follow-up ended. Its median is by the reverse Kaplan-Meier method.", ("", *cohorts), rows
    )


def discrimination(sets: Sequence[Prognoses]) -> Grid:
    found = [(one.name, model, scored) for one in sets for model, scored in one.scored().items()]
    areas = [scored.areas() for *_, scored in found]
    rows = [
        ["Patients (deaths)", *(f"{len(scored.died)} ({scored.died.sum()})" for *_, scored in found)],
        ["C-index", *(interval(scored.c_index) for *_, scored in found)],
        *([f"AUC at year {year}", *(interval(area[year]) for area in areas)] for year in AUC_YEARS),
    ]
    return Grid(
        "Harrell's C-index, and the time-dependent AUC weighted for censoring, with 95% intervals.",
        ("", *(f"{name}, {model}" if sets[1:] else model.capitalize() for name, model, _ in found)),
        rows if found else [],
    )


def groups(name: str, models: Mapping[str, Scored]) -> Grid:
    rows = []
    for model, scored in models.items():
        for group, label in enumerate(GROUPS):
            days, died = scored.of_group(group)
            alive = {one.years: _share(one) for one in scored.outlook(group).alive}
            cells = [_median(days, died), *(alive.get(years, "not known") for years in SURVIVAL_YEARS)]
            rows.append([model.capitalize(), label, f"{len(days)} ({died.sum()})", *cells])
    return Grid(
        f"{name}. Kaplan-Meier survival by risk group, with 95% intervals. Not known: nobody was still at "
        f"risk, or under {LEAST_FOLLOWED} would have been followed so long.",
        (
            "Model",
            "Group",
            "Patients (deaths)",
            "Median, months",
            *(f"Alive at year {y}" for y in SURVIVAL_YEARS),
        ),
        rows,
    )


def against_quoted(forests: Mapping[str, Forest], models: Mapping[str, Scored]) -> Grid:
    rows = []
    for model, scored in models.items():
        for group, outlook in enumerate(forests[model].outlooks or ()):
            found = {one.years: _share(one) for one in scored.outlook(group).alive}
            rows += [
                [model.capitalize(), GROUPS[group], one.time, _share(one), found.get(one.years, "not known")]
                for one in outlook.alive
            ]
    caption = "Calibration: the survival that the node quotes for each group, and that of these patients."
    return Grid(caption, ("Model", "Group", "After", "Quoted", "Observed"), rows)


def hazards(name: str, models: Mapping[str, Scored]) -> Grid:
    rows = []
    pairs = list(combinations(range(len(GROUPS)), 2))
    for model, scored in models.items():
        days, died, group = scored.days, scored.died, scored.group
        scaled = (scored.score - scored.score.mean()) / (scored.score.std() or 1)
        rows.append([model.capitalize(), "Score, for each SD", *_hazard_ratio(days, died, scaled), ""])
        for lower, higher in pairs:
            both = np.isin(group, (lower, higher))
            sample = days[both], died[both], group[both] == higher
            words = f"{GROUPS[higher].split()[0]} against {GROUPS[lower].lower()}"
            p = _bonferroni(log_rank_p(*sample), len(pairs))
            rows.append([model.capitalize(), words, *_hazard_ratio(*sample), p])
    return Grid(
        f"{name}. Cox hazard ratios with 95% intervals, and pairwise log-rank tests with Bonferroni's correction.",
        ("Model", "Comparison", "Hazard ratio", "p", "Log-rank p"),
        rows,
    )


def between_sets(first: Prognoses, second: Prognoses) -> Grid:
    def p(one: tuple[Array, Array], other: tuple[Array, Array]) -> float | None:
        side = np.repeat([0, 1], [len(one[0]), len(other[0])])
        return log_rank_p(np.r_[one[0], other[0]], np.r_[one[1], other[1]], side)

    ours, theirs, count = first.scored(), second.scored(), len(GROUPS)
    rows = [
        [
            model.capitalize(),
            p_value(p((a.days, a.died), (b.days, b.died))),
            *(_bonferroni(p(a.of_group(group), b.of_group(group)), count) for group in range(count)),
        ]
        for model, a in ours.items()
        if (b := theirs.get(model))
    ]
    return Grid(
        f"{first.name} against {second.name.lower()}: log-rank p for survival, with Bonferroni's correction for the "
        "groups. With few patients a large p proves little.",
        ("Model", "All patients", *GROUPS),
        rows,
    )


def _median(days: Array, died: Array) -> str:
    medians = Curve.of(days, died).median() if len(days) else [None] * 3
    value, low, high = ("not reached" if day is None else f"{day / DAYS_PER['month']:.1f}" for day in medians)
    return value if medians[0] is None else f"{value} ({low} to {high})"


def _share(alive: Alive) -> str:
    return f"{alive.share:.0%}" + (" ({:.0%} to {:.0%})".format(*alive.interval) if alive.interval else "")


def _bonferroni(p: float | None, tests: int) -> str:
    return p_value(p and min(p * tests, 1))


def _hazard_ratio(days: Array, died: Array, column: Array) -> list[str]:
    found = log_hazard_ratios(days, died, column[:, None])
    if not found:
        return [interval(None), ""]
    (log,) = found
    return ["{:.2f} ({:.2f} to {:.2f})".format(*np.exp([log.value, log.low, log.high])), p_value(log.p)]
