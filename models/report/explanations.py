"""Figures of what a model rests on."""

import textwrap
from collections import Counter

import numpy as np
from scipy import stats

from models.bundle import RADIOMICS
from models.cohort.cohort import Cohort
from models.feature_names import in_words, known_feature, region_of
from models.learning.path import PenaltyPath
from models.predictors.logistic import Predictor
from models.report.blocks import Picture
from models.report.canvas import COLOURS, GREY, canvas

MOST_SHOWN = 15


def importance(predictor: Predictor, cohort: Cohort) -> dict[str, float]:
    """Each term's mean absolute SHAP value, largest first."""
    means = np.abs(cohort.contributions(predictor.terms)).mean(axis=0).tolist()
    return dict(
        sorted(zip((term.feature for term in predictor.terms), means, strict=True), key=lambda p: -p[1])
    )


def by_region(weights: dict[str, float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for name, weight in weights.items():
        if known_feature(name):
            totals[region_of(name)] = totals.get(region_of(name), 0) + weight
    return dict(sorted(totals.items(), key=lambda pair: -pair[1]))


def shap(model: str, predictor: Predictor, cohort: Cohort) -> list[Picture]:
    shown = list(importance(predictor, cohort).items())[:MOST_SHOWN][::-1]
    if not shown:
        return []
    terms = {term.feature: term for term in predictor.terms}
    with canvas(2, width=5.4, height=1.1 + 0.32 * len(shown)) as page:
        bars, swarm = page.axes
        bars.barh(range(len(shown)), [weight for _, weight in shown], color=COLOURS[model])
        bars.set_yticks(range(len(shown)), [textwrap.fill(in_words(name), 55) for name, _ in shown])
        for level, (name, _) in enumerate(shown):
            known = np.isfinite(cohort.column(name))
            values = cohort.contributions([terms[name]])[known, 0]
            ranks = stats.rankdata(cohort.column(name)[known]) / max(known.sum(), 1)
            dots = swarm.scatter(
                values, level + _swarm_offsets(values), 7, ranks, cmap="coolwarm", vmin=0, vmax=1
            )
            dots.set_rasterized(len(values) > 500)
        swarm.axvline(0, color=GREY, linewidth=0.8)
        swarm.set(yticks=[], ylim=bars.get_ylim(), xlabel="SHAP value (log-odds)")
        bars.set(xlabel="Mean |SHAP|")
        scale = page.figure.colorbar(dots, ax=swarm, ticks=[0, 1], label="Feature value")
        scale.set_ticklabels(["low", "high"])
        caption = f"SHAP values of the {model} model, exact since its terms add up: {len(shown)} of {len(terms)} terms."
        return [page.picture(caption)]


def _swarm_offsets(values: np.ndarray) -> np.ndarray:
    """Stack the dots that fall together, alternately above and below the line."""
    seen: Counter[int] = Counter()
    offsets = np.zeros(len(values))
    for index, column in enumerate(np.digitize(values, np.histogram_bin_edges(values, 40)).tolist()):
        seen[column] += 1
        offsets[index] = seen[column] // 2 * (-1) ** seen[column]
    return offsets * 0.38 / max(np.abs(offsets).max(initial=0), 4)


def lasso_path(path: PenaltyPath) -> Picture:
    with canvas(2, width=4.5, height=3) as page:
        x = np.log(path.penalties)
        paths, deviance = page.axes
        paths.plot(x, path.coefficients[:, path.coefficients.any(axis=0)], linewidth=0.8)
        deviance.errorbar(
            x, path.deviance, path.deviance_error, fmt=".", color=COLOURS[RADIOMICS], ecolor="#cccccc"
        )
        for axes, label in zip(page.axes, ("Coefficient", "Cross-validated deviance"), strict=True):
            axes.axvline(x[path.best], color=GREY, linestyle="--")
            axes.set(xlabel="log λ", ylabel=label)
        return page.picture(
            "The LASSO of the paper's selection, on the development set. The dashed line is λ-min."
        )
