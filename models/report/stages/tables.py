"""The tables of a staging model's report."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from sklearn.metrics import brier_score_loss, confusion_matrix

from analysis.volume import Array
from models.bundle import RADIOMICS
from models.cohort.cohort import Cohort
from models.feature_names import in_words
from models.ordinal.ratings import Answers, Ratings
from models.ordinal.scale import Scale
from models.predictors.factors import FACTORS
from models.predictors.staging import Stager
from models.predictors.terms import Term
from models.report.blocks import Grid
from models.report.sections import intervals
from models.report.tables import by_subgroup
from models.report.words import interval, p_value, proportion, share
from models.statistics.calibration import RiskGroups, calibration_intercept, calibration_slope
from models.statistics.estimate import Proportion
from models.statistics.ordinal import against_no_information, obuchowski_difference, spearman
from models.statistics.roc import auc_difference

SIGNIFICANCE = 0.05


def model_name(scale: Scale, model: str) -> str:
    return capital(scale.names[model]) if model in scale.names else FACTORS[model].words


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def stages(scale: Scale, cohorts: Mapping[str, Cohort]) -> Grid:
    rows = [
        [name, *(f"{(c.stage == level).sum()} ({(c.stage == level).mean():.0%})" for c in cohorts.values())]
        for level, name in enumerate(scale.recipe.level_names)
    ]
    return Grid(f"Patients by {scale.recipe.outcome}.", ("", *cohorts), rows)


def _each(ratings: Ratings, start: int | None = None) -> Iterator[tuple[str, Answers, Array]]:
    """Each model that can be judged: its name, its answers and the patients whom it rated."""
    for model, answers in ratings.answers.items():
        if (rows := ratings.usable(model, start=start)) is not None:
            yield model_name(ratings.scale, model), answers, rows


def _indices(scale: Scale) -> dict[int | None, str]:
    return {None: "Obuchowski index"} | {start: f"AUC, {words}" for start, words in scale.starts.items()}


def discrimination(ratings: Ratings) -> Grid:
    indices, rows = _indices(ratings.scale), []
    for model, (name, answers, rated) in zip(ratings.models, _each(ratings), strict=True):
        rho, p = spearman(ratings.cohort.stage[rated], answers.score[0, rated])
        areas = (interval(ratings.index(model, start)) for start in indices)
        rows.append([name, str(rated.sum()), *areas, f"{rho:z.2f}", p_value(p)])
    caption = (
        f"{ratings.name}. {intervals(ratings.cross_validated)} The Obuchowski index is the chance that "
        f"two patients who differ in {ratings.scale.recipe.outcome} are put in the right order."
    )
    if (repeats := len(ratings.far)) > 1:
        caption += f" It and the AUCs are means of {repeats} repeats; all else is from the first."
    return Grid(caption, ("Model", "Patients", *indices.values(), "Spearman \u03c1", "p"), rows)


def comparisons(ratings: Ratings) -> Grid:
    scale, rows = ratings.scale, []
    for pair in (pair for pair in combinations(ratings.models, 2) if pair[0] in scale.names):
        cells = []
        for start in _indices(scale):
            if (both := ratings.usable(*pair, start=start)) is None:
                cells.append("")
                continue
            stage = ratings.cohort.stage[both]
            first, second = (ratings.answers[model].score[0, both] for model in pair)
            lead = (
                auc_difference(stage >= start, first, second, np.ones(len(stage)))
                if start
                else obuchowski_difference(stage, first, second)
            )
            cells.append(f"{lead.value:+z.3f} (p {p_value(lead.p)})")
        rows.append([*(model_name(scale, model) for model in pair), *cells])
    caption = f"{ratings.name}. Differences on the patients whom both rated, by the paired DeLong test."
    return Grid(caption, ("Model", "Against", *_indices(scale).values()), rows)


def _proportion(right: Array) -> str:
    return proportion(Proportion.of(right))


def at_cutoffs(ratings: Ratings) -> Grid:
    scale, rows = ratings.scale, []
    truth = scale.band(ratings.cohort.stage)

    def accuracy(real: Array, called: Array) -> list[str]:
        _, commonest, p = against_no_information(real.astype(int), called.astype(int))
        return [_proportion(real == called), share(commonest), p_value(p)]

    for band, (start, words) in enumerate(scale.starts.items(), 1):
        for name, answers, rated in _each(ratings, start):
            if answers.band is not None:
                real, called = truth[rated] >= band, answers.band[0, rated] >= band
                rates = _proportion(called[real]), _proportion(~called[~real])
                rows.append([capital(words), name, *rates, *accuracy(real, called)])
    rows += [
        ["Exact answer", name, "", "", *accuracy(truth[rated], answers.band[0, rated])]
        for name, answers, rated in _each(ratings)
        if answers.band is not None
    ]
    return Grid(
        f"{ratings.name}, at the cut-offs, with Wilson's 95% intervals. The no-information rate is the accuracy of "
        "always giving the commonest answer, and p is one-sided against it.",
        ("Question", "Model", "Sensitivity", "Specificity", "Accuracy", "No-information rate", "p"),
        rows,
    )


def confusion(ratings: Ratings) -> Iterator[Grid]:
    labels, truth = ratings.scale.labels, ratings.scale.band(ratings.cohort.stage)
    for name, answers, rated in _each(ratings):
        if answers.band is not None:
            counts = confusion_matrix(truth[rated], answers.band[0, rated], labels=range(len(labels)))
            rows = [[label, *map(str, row)] for label, row in zip(labels, counts, strict=True)]
            header = ("Reference", *(f"Rated {label}" for label in labels))
            yield Grid(f"{ratings.name}. {name}: the confusion matrix.", header, rows)


def calibration(ratings: Ratings) -> Grid:
    rows = []
    for cut, (start, words) in enumerate(ratings.scale.starts.items()):
        for name, answers, rated in _each(ratings, start):
            if answers.chance is not None:
                event, chance = ratings.cohort.stage[rated] >= start, answers.chance[0, rated, cut]
                sample = event, chance, np.ones(len(event))
                _, p = RiskGroups.of(*sample, 10).hosmer_lemeshow(fitted_here=ratings.apparent)
                brier = f"{brier_score_loss(event, chance):.3f}"
                line = interval(calibration_slope(*sample)), interval(calibration_intercept(*sample))
                rows.append([capital(words), name, brier, *line, p_value(p)])
    caption = (
        f"{ratings.name}. Calibration of the score as a probability; the ideal slope is 1 and intercept 0."
    )
    return Grid(caption, ("Question", "Model", "Brier", "Slope", "Intercept", "Hosmer-Lemeshow p"), rows)


def subgroups(ratings: Ratings) -> Grid:
    scale, event = ratings.scale, ratings.cohort.event
    rows = [
        [name, f"{among.sum()} ({event[among].sum()})", interval(area)]
        for name, among in by_subgroup(ratings.cohort).items()
        if (area := ratings.index(RADIOMICS, scale.recipe.first_advanced, among))
    ]
    caption = f"The {scale.names[RADIOMICS]} for {scale.advanced}, in subgroups."
    return Grid(caption, ("Group", "Patients (events)", "AUC"), rows)


def associations(cohort: Cohort) -> Grid | str:
    stage, known = cohort.stage, np.isfinite(cohort.features)
    found = [
        (name, *spearman(stage[rows], column[rows]))
        for name, column, rows in zip(cohort.names, cohort.features.T, known.T, strict=True)
        if len(set(stage[rows])) > 1
    ]
    rows = [
        [in_words(name), f"{rho:.2f}", p_value(p * len(found))]
        for name, rho, p in sorted(found, key=lambda one: one[2])
        if p * len(found) < SIGNIFICANCE
    ]
    words = f"{len(rows)} of {len(found):,} features follow the outcome on their own, after Bonferroni's correction."
    return Grid(words, ("Feature", "Spearman \u03c1", "Corrected p"), rows) if rows else words


def cutoffs(stagers: Mapping[str, Stager]) -> Grid:
    rows = [[capital(one.name), *(f"{cut.score:.3f}" for cut in one.cuts)] for one in stagers.values()]
    return Grid("The score at which each answer begins.", ("Model", *stagers[RADIOMICS].labels[1:]), rows)


def terms(caption: str, heading: str, listed: Sequence[Term], *fixed: tuple[str, float]) -> Grid:
    """`fixed` are coefficients that stand before the terms."""
    rows = [[name, f"{value:.6g}", "", "", "", ""] for name, value in fixed]
    for t in sorted(listed, key=lambda term: -abs(term.coefficient)):
        rows.append([t.feature, *(f"{v:.6g}" for v in (t.coefficient, t.mean, t.scale, t.low, t.high))])
    return Grid(caption, ("Term", heading, "Mean", "Scale", "Lower limit", "Upper limit"), rows)
