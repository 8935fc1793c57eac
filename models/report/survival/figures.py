"""The report's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats

from models.cohort.follow_up import DAYS_PER
from models.feature_names import in_words
from models.learning.out_of_bag import PERMUTATIONS
from models.learning.survival_forest import Grown
from models.predictors.survival import GROUPS
from models.report.blocks import Picture
from models.report.canvas import COLOURS, GREY, canvas
from models.report.words import p_value
from models.statistics.hazards import log_rank_p
from models.statistics.kaplan_meier import Curve
from models.survival.prognosis import Prognoses, Scored

# From Okabe and Ito, as the models' colours are.
GROUP_COLOURS = ("#0072b2", "#e69f00", "#cc79a7")
YEAR = DAYS_PER["year"]


def survival_curves(name: str, models: Mapping[str, Scored]) -> Picture:
    with canvas(len(models), width=5.2, height=4.2) as page:
        for axes, (model, scored) in zip(page.axes, models.items(), strict=True):
            _curves(axes, scored)
            p = p_value(log_rank_p(scored.days, scored.died, scored.group))
            axes.set_title(model.capitalize() + (f", log-rank p {p}" if p else ""))
        labelled = page.axes[0].get_legend_handles_labels()
        page.figure.legend(*labelled, loc="outside lower center", ncols=len(GROUPS))
        return page.picture(f"{name}. Kaplan-Meier curves with 95% bands; a tick marks a censored patient.")


def _curves(axes: Any, scored: Scored) -> None:
    last = max(scored.days.max(), 1) / YEAR
    years = [y for y in MaxNLocator(7, integer=True).tick_values(0, last) if 0 <= y <= last]

    def beneath(text: str, x: float, line: int, **style: Any) -> None:
        place = axes.get_xaxis_transform()
        axes.annotate(text, (x, 0), (0, -44 - 12 * line), xycoords=place, textcoords="offset points", **style)

    beneath("At risk", 0, 0, ha="center")
    for group, (label, colour) in enumerate(zip(GROUPS, GROUP_COLOURS, strict=True)):
        days, died = scored.of_group(group)
        for year in years:
            beneath(str((days >= year * YEAR).sum()), year, group + 1, ha="center", color=colour)
        curve = Curve.of(days, died) if len(days) else Curve(np.empty(0), np.empty((3, 0)))
        axes.step(curve.days / YEAR, curve.shares[0], where="post", color=colour, label=label)
        axes.fill_between(curve.days / YEAR, *curve.shares[1:], step="post", color=colour, alpha=0.13, lw=0)
        axes.plot(days[~died] / YEAR, [curve.at(day)[0] for day in days[~died]], "|", color=colour, ms=4)
    axes.set(
        xlabel="Years since the scan", ylabel="Alive", xticks=years, xlim=(0, last * 1.02), ylim=(0, 1.02)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def score_densities(sets: Sequence[Prognoses], cut_offs: Mapping[str, tuple[float, float]]) -> Picture:
    with canvas(len(cut_offs), width=5.2, height=2.8) as page:
        for axes, (model, cuts) in zip(page.axes, cut_offs.items(), strict=True):
            for one, line in zip(sets, ("-", "--"), strict=False):
                scores = one.score[model][0][np.isfinite(one.score[model][0])]
                if len(np.unique(scores)) > 2:
                    grid = np.linspace(scores.min(), scores.max(), 200)
                    axes.plot(grid, stats.gaussian_kde(scores)(grid), line, c=COLOURS[model], label=one.name)
            for cut in cuts:
                axes.axvline(cut, color=GREY, linestyle=":")
            axes.set(title=model.capitalize(), xlabel="Score", ylabel="Density", yticks=[], ylim=(0, None))
            if axes.get_legend_handles_labels()[0]:
                axes.legend(loc="upper right", frameon=True, edgecolor="white")
        return page.picture(
            "The scores, smoothed. The dotted lines are the cut-offs between the risk groups."
        )


def importance(model: str, grown: Grown) -> Picture:
    order = np.argsort(grown.importance.mean(axis=1), kind="stable")
    falls = grown.importance[order]
    with canvas(1, width=10, height=0.9 + 0.2 * len(order)) as page:
        (axes,) = page.axes
        spread = falls.std(axis=1, ddof=1)
        axes.barh(range(len(order)), falls.mean(axis=1), xerr=spread, color=COLOURS[model], ecolor=GREY)
        axes.set_yticks(range(len(order)), [in_words(grown.forest.terms[term].feature) for term in order])
        axes.set(xlabel="Fall in the out-of-bag C-index", ylim=(-0.7, len(order) - 0.3))
        axes.xaxis.set_major_locator(MaxNLocator(5))
        return page.picture(
            f"The inputs of the {model} model: mean and SD over {PERMUTATIONS} shuffles of each. They were chosen on "
            "these same patients, so even noise can look useful here."
        )
