"""A model of binned features as points that a reader can add up by hand."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from analysis.volume import Array
from models.feature_names import in_words
from models.predictors.logistic import Predictor
from models.report.blocks import Grid, Picture
from models.report.canvas import canvas

WIDEST = 100
PROBABILITIES = (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
# Labels that lie nearer than this share of the width would run together.
LABEL_ROOM = 0.03


@dataclass(frozen=True)
class Nomogram:
    """`points` holds each feature's points by bin. The log-odds are `base + per_point * total`."""

    points: dict[str, Array]
    base: float
    per_point: float

    @classmethod
    def of(cls, predictor: Predictor) -> "Nomogram":
        by_bin = {
            term.feature: term.coefficient * np.array(term.bins.scores)
            for term in predictor.terms
            if term.bins
        }
        widest_first = sorted(by_bin, key=lambda name: -np.ptp(by_bin[name]))
        per_point = float(np.ptp(by_bin[widest_first[0]])) / WIDEST
        return cls(
            {name: (by_bin[name] - by_bin[name].min()) / per_point for name in widest_first},
            predictor.intercept + sum(float(values.min()) for values in by_bin.values()),
            per_point,
        )

    def total_for(self, probability: float) -> float:
        return (float(logit(probability)) - self.base) / self.per_point


def nomogram(predictor: Predictor) -> list[Picture | Grid]:
    if not predictor.terms or not all(term.bins for term in predictor.terms):
        return []
    scales = Nomogram.of(predictor)
    rows = [[in_words(name), *(f"{p:.1f}" for p in points)] for name, points in scales.points.items()]
    threshold = (
        f" The threshold is {scales.total_for(predictor.threshold):.1f} points."
        if predictor.threshold
        else ""
    )
    caption = (
        f"The nomogram's points for each bin. Log-odds = {scales.base:.4f} + {scales.per_point:.6g} × total "
        f"points.{threshold}"
    )
    header = ("Feature", *(f"Bin {number}" for number in range(1, len(rows[0]))))
    return [_picture(scales), Grid(caption, header, rows)]


def _picture(scales: Nomogram) -> Picture:
    most = sum(float(points.max()) for points in scales.points.values())
    step = 10 * int(np.ceil(most / 150))
    totals = {f"{100 * p:g}": scales.total_for(p) for p in PROBABILITIES}
    rulers = [
        ("Points", {str(points): points / WIDEST for points in range(0, WIDEST + 1, 10)}),
        *(
            (in_words(name), {str(number): place / WIDEST for number, place in enumerate(points, 1)})
            for name, points in scales.points.items()
        ),
        ("Total points", {str(total): total / most for total in range(0, int(most) + 1, step)}),
        ("Probability, %", {label: total / most for label, total in totals.items() if 0 <= total <= most}),
    ]
    with canvas(1, width=10.8, height=0.3 + 0.45 * len(rulers)) as page:
        (axes,) = page.axes
        for level, (_, ticks) in enumerate(rulers):
            _ruler(axes, level, ticks, whole=level >= len(rulers) - 2)
        axes.set_yticks(range(len(rulers)), [textwrap.fill(name, 50) for name, _ in rulers])
        axes.set(xticks=[], xlim=(-0.02, 1.02), ylim=(len(rulers) - 0.5, -0.7))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return page.picture(
            "Nomogram. Find each feature's bin in the table of bins, read its points on the top scale, and add "
            "them up. The probability stands below the total."
        )


def _ruler(axes: Any, level: int, ticks: dict[str, float], *, whole: bool) -> None:
    places = list(ticks.values())
    axes.hlines(level, 0, 1 if whole else max(places), "black", linewidth=0.9)
    labels = list(ticks)
    written: list[str] = []
    for label in labels[:1] + labels[-1:] + labels[1:-1]:  # the ends first, since they show the direction
        if all(abs(ticks[label] - ticks[other]) >= LABEL_ROOM for other in written):
            axes.text(ticks[label], level - 0.15, label, ha="center", va="bottom", fontsize=8)
            written.append(label)
    # Bins are evenly spaced and can be counted; a tick of probability means nothing without its label.
    marks = [ticks[label] for label in written] if whole else places
    axes.vlines(marks, level - 0.12, level, "black", linewidth=0.9)
