"""The benchmarks' results as one table."""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from analysis.threads import thread_count


@dataclass(frozen=True)
class Row:
    """`beside` is a peer or a budget, which took or allows `theirs` seconds. `goal` is the least ratio."""

    stage: str
    beside: str
    ours: float
    theirs: float
    goal: float
    remark: str = ""

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        goal = f"{self.goal:g}" + ", **missed**" * (ratio < self.goal)
        cells = self.stage, self.beside, f"{self.ours:.3g}", f"{self.theirs:.3g}", f"{ratio:.3g}", goal
        return f"| {' | '.join((*cells, self.remark))} |"


def as_markdown(rows: Iterable[Row]) -> str:
    titles = (
        "Stage",
        "Beside",
        "Hepanode, s",
        "Theirs, s",
        "Ratio",
        "Goal",
        "Peak memory; how far the outputs differ",
    )
    return "\n".join([f"| {' | '.join(titles)} |", "|---" * len(titles) + "|", *map(str, rows)])


def hardware() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{thread_count()} cores of {named[1] if named else platform.machine()}"
