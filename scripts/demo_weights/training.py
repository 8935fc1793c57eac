"""Fitting one network, and judging it on phantoms that it has not seen."""

import itertools
import math
import time

import numpy as np
import torch
from torch.nn import functional

from scripts.demo_weights.designs import Design, State, build
from scripts.demo_weights.tiles import Scan, nearest, prepare, random_tile

WIND_DOWN_SECONDS = 35


def loss_of(logits: torch.Tensor, labels: torch.Tensor, ids: torch.Tensor, stride: int) -> torch.Tensor:
    """Cross-entropy less log Dice, which keeps a small organ from being given up while its Dice is near 0."""
    log_chance = logits.movedim(1, -1).flatten(0, -2)[::stride].float().log_softmax(1)
    truth = labels.flatten()[::stride, None] == ids
    entropy = -torch.where(truth.any(1), (log_chance[:, 1:] * truth).sum(1), log_chance[:, 0]).mean()
    chance = log_chance[:, 1:].exp()
    dice = (2 * (chance * truth).sum(0) + 1) / ((chance + truth).sum(0) + 1)
    return 2 * entropy - (dice + 0.01).log().mean()


def train(
    design: Design, scans: list[Scan], steps: int, deadline: float, start: State | None = None
) -> torch.nn.Module:
    """`start` holds the layers that do not start from chance."""
    torch.manual_seed(design.part.task)
    rng = np.random.default_rng(design.part.task)
    device = scans[0].image.device
    on_gpu = device.type == "cuda"
    network = build(design, len(design.known) + 1).to(device, memory_format=torch.channels_last_3d)
    network.load_state_dict(start or {}, strict=False)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=on_gpu)
    ids = torch.tensor(design.known, dtype=torch.uint8, device=device)
    # The loss stays uncompiled: compiled together with it by torch 2.11, the logits grew without bound.
    forward = torch.compile(network, dynamic=False) if on_gpu else network
    for step in range(steps):
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            break
        optimiser.param_groups[0]["lr"] = 0.012 * min(
            (step + 1) / 60, 1, 2 - 2 * step / steps, seconds_left / WIND_DOWN_SECONDS
        )
        tiles = [random_tile(design, scans[i], rng) for i in rng.integers(len(scans), size=design.batch)]
        images, labels = map(torch.stack, zip(*tiles, strict=True))
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            logits = forward(images[:, None])
        loss = loss_of(logits, labels, ids, design.loss_stride)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        if step % 200 == 0:
            print(f"{design.part.task} step {step}: loss {loss:.3f}")
    return network.eval()


def dice_of(design: Design, network: torch.nn.Module, scan: Scan) -> list[float]:
    """On the scan's own grid, from unweighted tiles over a box around the known organs."""
    low, high = scan.around(list(design.known), 20 if design.part.spacing < 6 else 999)
    box = tuple(map(slice, low.tolist(), high.tolist()))
    image, truth = prepare(design, scan.image[box], scan.spacing / design.part.spacing), scan.labels[box]
    spare = np.array(image.shape) - design.patch
    padded = functional.pad(image, [end for short in np.maximum(-spare, 0)[::-1] for end in (0, int(short))])
    logits = image.new_zeros((len(design.known) + 1, *padded.shape))
    starts = [np.linspace(0, n, math.ceil(n / design.patch / 0.8) + 1, dtype=int) for n in spare.clip(0)]
    for corner in itertools.product(*starts):
        tile = tuple(slice(start, start + design.patch) for start in corner)
        with torch.no_grad():
            logits[:, *tile] += network(padded[tile][None, None])[0]
    found = nearest(logits.argmax(0)[tuple(map(slice, image.shape))], list(truth.shape))
    pairs = ((found == output, truth == label) for output, label in enumerate(design.known, 1))
    return [float(2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())) for ours, theirs in pairs]


def print_dice(design: Design, network: torch.nn.Module, held_out: list[Scan]) -> None:
    dice = np.array([dice_of(design, network, scan) for scan in held_out])
    for label, scores in zip(design.known, dice.T, strict=True):
        print(f"{design.part.task} Dice {label.name}: mean {scores.mean():.3f}, worst {scores.min():.3f}")
