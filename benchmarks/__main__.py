"""Time each stage beside its peer. A whole run on the CPU rewrites the table in docs/performance.md.

The public scans and the stand-in weights come from a folder beside the checkout.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from analysis.segmentation.settings import Device
from analysis.volume import Volume
from benchmarks import commands, radiomics, receiving, study
from benchmarks.running import HEPANODE
from benchmarks.scans import kits
from benchmarks.table import Row, as_markdown, hardware

PAGE = Path("docs/performance.md")


def main() -> None:
    parts: dict[str, Callable[[Path], Iterable[Row]]] = {
        "small": lambda folder: _study("5 mm, small", kits(options.shared, width=0.9), folder, options),
        "large": lambda folder: _study("1 mm, large", kits(options.shared, 500, width=1.15), folder, options),
        "radiomics": lambda folder: radiomics.run(options.shared / "data", folder),
        "receiving": lambda folder: receiving.run(kits(options.shared, 465), folder),
        "commands": commands.run,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--weights", type=Path, help="default: the stand-ins, widened to the official size")
    parser.add_argument("--device", type=Device, default=Device.CPU)
    options, rows = parser.parse_args(), []
    for name in options.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            for row in parts[name](Path(folder)):
                print(row, flush=True)
                rows.append(row)
    if not (options.only or options.weights) and options.device is Device.CPU:
        table = f"{as_markdown(rows)}\n\nMeasured on {hardware()}.\n"
        PAGE.write_text(
            re.sub(r"(?<=<!-- table -->\n).*(?=<!-- end -->)", lambda _: table, PAGE.read_text(), flags=re.S)
        )


def _study(case: str, image: Volume, folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    shared, weights = options.shared, options.weights or folder / "weights"
    if not options.weights:
        widen = [sys.executable, shared / "tools/widen_weights.py", shared / "standin-weights", weights]
        subprocess.run(widen, check=True, capture_output=True)
    model = [*HEPANODE, "model", "import", shared / "test-model.csv", "--out", folder / "model"]
    subprocess.run(model, check=True, capture_output=True)
    return study.run(case, image, folder, weights, folder / "model", options.device)


if __name__ == "__main__":
    main()
