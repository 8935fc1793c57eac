"""Trains the demo's two tiny MR networks on phantoms of all four phases, in five minutes of one core.

Only the 3 mm network is trained, starting from the demo's CT vessels. The 1.5 mm one is the same network on
every other voxel. They know the phantom and nothing else, so each is marked test-only.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from analysis.phantom.mr import make_mr_phantom
from analysis.scan_kinds import Phase
from analysis.segmentation.checkpoint import load_network
from analysis.segmentation.tasks import VESSELS
from analysis.segmentation.weights import Weights
from dicom_node.demo import WEIGHTS
from scripts.demo_weights.designs import MR_FINE, MR_SCOUT, Design, State, build
from scripts.demo_weights.layout import write
from scripts.demo_weights.tiles import FIRST_SEED, Scan
from scripts.demo_weights.training import print_dice, train

SPACINGS = ((3.0, 2.0, 2.0), (4.0, 2.5, 2.5), (5.0, 3.0, 3.0))
PHASES = list(Phase)


def simulate(seed: int) -> Scan:
    severity = float(np.random.default_rng([seed, 1]).uniform(-0.15, 1.15))
    phase, spacing = PHASES[seed % len(PHASES)], SPACINGS[seed % len(SPACINGS)]
    return Scan.of(make_mr_phantom(seed, min(max(severity, 0), 1), phase=phase, spacing=spacing))


def refitted(state: State, design: Design) -> State:
    """Layers for another design: a kernel that shrinks is summed, and an upsampling averaged or repeated."""
    fitted = {}
    for name, wanted in build(design, len(design.known) + 1).state_dict().items():
        value = state[name]
        if value.shape[2:] != wanted.shape[2:]:
            value = (torch.mean if "transpconvs" in name else torch.sum)(value, (2, 3, 4), keepdim=True)
        if value.shape[:2] == wanted.shape[:2]:
            fitted[name] = value.expand_as(wanted)
    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=1400, help="training steps")
    parser.add_argument("--phantoms", type=int, default=36, help="patients to train on")
    parser.add_argument("--seconds", type=float, default=300, help="wind training down by this time")
    options = parser.parse_args()

    torch.set_num_threads(1)
    scans = [simulate(FIRST_SEED + number) for number in range(options.phantoms + len(PHASES))]
    start = refitted(load_network(Weights.open(WEIGHTS), VESSELS).state_dict(), MR_SCOUT)
    deadline = time.monotonic() + options.seconds
    network = train(MR_SCOUT, scans[: options.phantoms], options.steps, deadline, start)
    for design in (MR_SCOUT, MR_FINE):
        write(design, refitted(network.state_dict(), design), options.out)
    print_dice(MR_SCOUT, network, scans[options.phantoms :])


if __name__ == "__main__":
    main()
