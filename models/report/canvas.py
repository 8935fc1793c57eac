"""Figures as data URLs, in one style."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from models.bundle import CLINICAL, INTEGRATED, RADIOMICS
from models.report.blocks import Picture

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = {RADIOMICS: "#0072b2", CLINICAL: "#009e73", INTEGRATED: "#d55e00"}
GREY = "#777777"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "hepanode",
    "text.parse_math": False,  # a column's name is text, whatever dollar signs it holds
}


@dataclass(frozen=True)
class Canvas:
    figure: Figure
    axes: list[Any]

    def picture(self, caption: str) -> Picture:
        image = io.BytesIO()
        self.figure.savefig(
            image, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        return Picture(caption, "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode())


@contextmanager
def canvas(panels: int, width: float = 3.6, height: float = 3.4) -> Iterator[Canvas]:
    with matplotlib.rc_context(STYLE):
        figure = Figure((panels * width, height), layout="constrained")
        yield Canvas(figure, list(figure.subplots(1, panels, squeeze=False)[0]))
