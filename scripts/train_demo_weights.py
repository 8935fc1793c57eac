"""Trains the demo's three tiny CT networks on phantoms and writes them in TotalSegmentator's layout.

They know the phantom and nothing else, so each is marked test-only. Training takes minutes on a GPU and
hours on a CPU. Run it again whenever the phantom's anatomy changes.
"""

import argparse
import math
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch

from analysis.phantom.scan import Phantom, make_phantom
from dicom_node.demo import WEIGHTS
from scripts.demo_weights.designs import CT_DESIGNS
from scripts.demo_weights.layout import write
from scripts.demo_weights.tiles import FIRST_SEED, Scan
from scripts.demo_weights.training import print_dice, train

HELD_OUT = 8


def simulate(seed: int) -> Phantom:
    rng = np.random.default_rng([seed, 1])
    pixel = float(rng.choice([0.9, 1.25, 1.5, 2, 2, 2.5, 3, 4]))
    spacing = (3.0, 2.0, 2.0) if seed % 3 == 0 else (rng.uniform(1, 5), pixel, pixel)
    severity = float(np.clip(rng.uniform(-0.15, 1.15), 0, 1))
    enhancement = rng.uniform(0, 320) if rng.random() < 0.3 else 0.0
    return make_phantom(seed, severity, enhancement=enhancement, spacing=spacing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=2400, help="training steps for each network")
    parser.add_argument("--phantoms", type=int, default=96, help="patients to train on")
    parser.add_argument("--datasets", type=int, nargs="+", choices=CT_DESIGNS, default=list(CT_DESIGNS))
    parser.add_argument("--seconds", type=float, default=math.inf, help="wind training down by this time")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds

    seeds = range(FIRST_SEED, FIRST_SEED + options.phantoms + min(HELD_OUT, options.phantoms))
    with ProcessPoolExecutor() as pool:
        simulated = list(pool.map(simulate, seeds))
    torch.backends.cudnn.benchmark = True
    scans = [Scan.of(phantom, "cuda" if torch.cuda.is_available() else "cpu") for phantom in simulated]
    for number in options.datasets:
        design = CT_DESIGNS[number]
        network = train(design, scans[: options.phantoms], options.steps, deadline)
        write(design, network.state_dict(), options.out)
        print_dice(design, network, scans[options.phantoms :])


if __name__ == "__main__":
    main()
