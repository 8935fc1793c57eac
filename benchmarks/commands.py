"""The commands that should answer at once."""

import statistics
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.running import HEPANODE, node, seconds
from benchmarks.table import Row
from dicom_node.demo import MODEL, WEIGHTS

BUDGET_SECONDS = 0.4


def run(folder: Path) -> Iterator[Row]:
    with node(folder, WEIGHTS, MODEL):
        for arguments in (["--help"], ["status", "--config", str(folder / "node.toml")]):
            call = partial(subprocess.run, [*HEPANODE, *arguments], check=True, capture_output=True)
            taken = statistics.median(seconds(call) for _ in range(7))
            yield Row(f"`hepanode {arguments[0]}`", "its budget", taken, BUDGET_SECONDS, 1)
