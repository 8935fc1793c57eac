"""Figures of how well the models predict."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_curve
from statsmodels.stats.proportion import proportion_confint

from analysis.volume import Array
from models.bundle import RADIOMICS
from models.performance import Predictions
from models.report.blocks import Picture
from models.report.canvas import COLOURS, GREY, canvas
from models.report.words import DEPLOYED
from models.statistics.benefit import net_benefit
from models.statistics.calibration import RiskGroups, calibration_curve, log_odds

Samples = dict[str, tuple[Array, Array, Array]]
CALIBRATION = "as a smooth curve and in groups with 95% intervals, above the spread of the predictions"
THRESHOLDS = np.linspace(0.01, 0.8, 80)


def curves(predictions: Predictions) -> list[Picture]:
    """ROC, calibration and decision curves, on the patients whom every model that is drawn could score."""
    models = [
        model
        for model in DEPLOYED
        if model in predictions.probability and predictions.usable(model) is not None
    ]
    if not models or (rows := predictions.usable(*models)) is None:
        return []
    samples = {model: predictions.sample(model, rows) for model in models}
    with canvas(3) as page:
        for draw, axes in zip((_roc, draw_calibration, draw_decisions), page.axes, strict=True):
            draw(axes, samples)
        caption = f"ROC curves; calibration {CALIBRATION}; decision curves."
        return [
            page.picture(
                f"{predictions.name} ({rows.sum()} patients whom all these models scored). {caption}"
            )
        ]


def _roc(axes: Any, samples: Samples) -> None:
    for model, (event, probability, weights) in samples.items():
        false, true, _ = roc_curve(event, probability, sample_weight=weights)
        axes.plot(false, true, color=COLOURS[model], label=model.capitalize())
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
    axes.legend(loc="lower right")


def draw_calibration(axes: Any, samples: Samples) -> None:
    for model, sample in samples.items():
        groups = RiskGroups.of(*sample, int(np.clip(len(sample[0]) // 30, 3, 10)))
        low, high = proportion_confint(groups.observed * groups.size, groups.size, method="wilson")
        axes.vlines(groups.predicted, low, high, COLOURS[model], alpha=0.35)
        axes.plot(groups.predicted, groups.observed, "o", color=COLOURS[model], markersize=4)
        axes.plot(*calibration_curve(*sample), color=COLOURS[model], linewidth=1)
        counts, edges = np.histogram(sample[1], 40, (0, 1))
        axes.stairs(
            -0.05 - 0.12 * counts / counts.max(), edges, baseline=-0.05, color=COLOURS[model], linewidth=0.8
        )
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.set(xlabel="Predicted risk", ylabel="Observed share", yticks=np.linspace(0, 1, 6))


def draw_decisions(axes: Any, samples: Samples) -> None:
    for model, sample in samples.items():
        axes.plot(THRESHOLDS, net_benefit(*sample, THRESHOLDS), color=COLOURS[model])
    event, _, weights = sample
    everyone = net_benefit(event, np.ones(len(event)), weights, THRESHOLDS)
    axes.plot(THRESHOLDS, everyone, "--", color=GREY, label="Treat all")
    axes.axhline(0, color="black", linewidth=0.8, label="Treat none")
    axes.set(
        xlabel="Threshold probability", ylabel="Net benefit", ylim=(-0.2 * everyone[0], 1.25 * everyone[0])
    )
    axes.legend(loc="upper right", ncols=2)


def violins(sets: list[Predictions], outcome: str) -> Picture:
    with canvas(len(sets), height=2.8) as page:
        for axes, predictions in zip(page.axes, sets, strict=True):
            score, cohort = log_odds(predictions.probability[RADIOMICS][0]), predictions.cohort
            for place, rows in enumerate((~cohort.event & ~cohort.censored, cohort.event)):
                if rows.sum() > 1 and np.ptp(score[rows]) > 1e-9:
                    axes.violinplot(score[rows], [place], showextrema=False, showmedians=True)
                jitter = np.random.default_rng(0).uniform(-0.08, 0.08, rows.sum())
                axes.plot(place + jitter, score[rows], ".", color="#333333", markersize=2)
            axes.set_xticks([0, 1], [f"No {outcome}", outcome])
            axes.set(title=predictions.name, ylabel="Radiomics score (log-odds)")
        return page.picture("The radiomics score by outcome.")
