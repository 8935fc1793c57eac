"""The figures of a staging model's report."""

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_curve

from models.bundle import RADIOMICS
from models.learning.learners import Logistic
from models.ordinal.ratings import Ratings
from models.report.blocks import Picture
from models.report.canvas import COLOURS, GREY, canvas
from models.report.curves import CALIBRATION, THRESHOLDS, draw_calibration, draw_decisions
from models.report.stages.tables import capital, model_name
from models.statistics.benefit import net_benefit

LINES = COLOURS | {"apri": "#009e73", "fib_4": "#cc79a7"}


def boxes(ratings: Ratings) -> list[Picture]:
    scale, stage = ratings.scale, ratings.cohort.stage
    if not (models := [model for model in ratings.models if model in scale.names]):
        return []
    with canvas(len(models), width=4.5, height=3) as page:
        for axes, model in zip(page.axes, models, strict=True):
            score = ratings.answers[model].score[0]
            groups = [
                score[(stage == level) & np.isfinite(score)] for level in range(len(scale.recipe.levels))
            ]
            axes.boxplot(groups, showfliers=False, medianprops={"color": LINES[model], "linewidth": 2})
            jitter = np.random.default_rng(0).uniform(-0.12, 0.12, len(stage))
            axes.plot(stage + 1 + jitter, score, ".", color=GREY, markersize=2)
            axes.set_xticks(range(1, len(groups) + 1), scale.recipe.level_names)
            axes.set(xlabel=scale.recipe.outcome, ylabel=model_name(scale, model))
        return [
            page.picture(
                f"{ratings.name}. The score by {scale.recipe.outcome}: median, quartiles and each patient."
            )
        ]


def roc_curves(ratings: Ratings) -> list[Picture]:
    scale = ratings.scale
    if not (
        starts := [start for start in scale.starts if ratings.usable(RADIOMICS, start=start) is not None]
    ):
        return []
    with canvas(len(starts)) as page:
        for axes, start in zip(page.axes, starts, strict=True):
            for model, answers in ratings.answers.items():
                if (rows := ratings.usable(model, start=start)) is not None:
                    false, true, _ = roc_curve(ratings.cohort.stage[rows] >= start, answers.score[0, rows])
                    axes.plot(false, true, color=LINES[model], label=model_name(scale, model))
            axes.plot([0, 1], [0, 1], ":", color=GREY)
            axes.set(title=capital(scale.starts[start]), xlabel="1 − specificity", ylabel="Sensitivity")
        page.axes[0].legend(loc="lower right")
        return [page.picture(f"{ratings.name}. ROC curves.")]


def probability_curves(ratings: Ratings) -> list[Picture]:
    """Calibration and decision curves, on the patients whom every model that is drawn could rate."""
    scale, models = ratings.scale, ratings.models
    chances = {model: chance[0] for model in models if (chance := ratings.answers[model].chance) is not None}
    usable = {start: ratings.usable(*models, start=start) for start in scale.starts} if chances else {}
    if not (panels := {start: rows for start, rows in usable.items() if rows is not None}):
        return []
    rivals = [model for model in models if model not in chances]
    with canvas(len(panels)) as calibration, canvas(len(panels)) as decisions:
        for (start, rows), upper, lower in zip(panels.items(), calibration.axes, decisions.axes, strict=True):
            event, ones = ratings.cohort.stage[rows] >= start, np.ones(rows.sum())
            cut = list(scale.starts).index(start)
            samples = {model: (event, chance[rows, cut], ones) for model, chance in chances.items()}
            draw_calibration(upper, samples)
            draw_decisions(lower, samples)
            for rival in rivals:
                score = np.log(ratings.answers[rival].score[0, rows, None])
                chance = expit(Logistic().fit(score, event, ones).decision_function(score))
                lower.plot(THRESHOLDS, net_benefit(event, chance, ones, THRESHOLDS), color=LINES[rival])
            for axes in (upper, lower):
                axes.set(title=capital(scale.starts[start]))
        for page, shown in ((calibration, list(chances)), (decisions, models)):
            keys = [page.axes[0].plot([], [], color=LINES[m], label=model_name(scale, m))[0] for m in shown]
            page.figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
        which = f"{ratings.name}, {rows.sum()} patients."
        favour = " The serum indices are calibrated on these very patients, which favours them." * bool(
            rivals
        )
        return [
            calibration.picture(f"{which} Calibration {CALIBRATION}."),
            decisions.picture(f"{which} Decision curves.{favour}"),
        ]
