"""Trains the demo's three tiny networks on phantoms and writes them in TotalSegmentator's layout.

They know the phantom and nothing else, so each is marked test-only. Training takes minutes on a GPU and
hours on a CPU. Run it again whenever the phantom's anatomy changes.
"""

import argparse
import itertools
import json
import math
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from dynamic_network_architectures.architectures.unet import PlainConvUNet
from scipy import ndimage
from torch.nn import functional
from totalsegmentator.map_to_binary import class_map, class_map_5_parts

from analysis.phantom.canvas import Label
from analysis.phantom.scan import make_phantom
from analysis.volume import Array, Box

LOWEST_HU, HIGHEST_HU = -300.0, 400.0
# Tiles are padded with zeros after normalisation; with this mean the padding looks like fat.
MEAN_HU, DEVIATION_HU = -100.0, 150.0
WIDEST = 24
BATCH = 4
# Tests and the demo use small seeds, so the networks never saw their patients.
FIRST_SEED = 1_000_000
HELD_OUT = 8
WIND_DOWN_SECONDS = 35

ORGANS = (
    *(Label.LIVER, Label.SPLEEN, Label.STOMACH, Label.ESOPHAGUS, Label.DUODENUM, Label.SMALL_BOWEL),
    *(Label.COLON, Label.PANCREAS, Label.GALLBLADDER, Label.KIDNEY_LEFT, Label.KIDNEY_RIGHT),
)
VESSELS = (Label.PORTAL_VEIN_AND_SPLENIC_VEIN, Label.AORTA, Label.INFERIOR_VENA_CAVA, Label.HEART)


@dataclass(frozen=True)
class Design:
    """A network has one output for each of `classes`, but learns only `known`."""

    folder: str
    classes: dict[int, str]
    known: tuple[Label, ...]
    width: int
    convolutions: tuple[int, ...]
    spacing: float = 1.5
    patch: int = 128
    # Looking at single voxels in the first stage halves the cost of a tile.
    first_kernel: int = 1
    trainer: str = "nnUNetTrainerNoMirroring"

    @property
    def kernels(self) -> list[list[int]]:
        return [[self.first_kernel] * 3] + [[3] * 3] * (len(self.convolutions) - 1)

    @property
    def strides(self) -> list[list[int]]:
        return [[1] * 3] + [[2] * 3] * (len(self.convolutions) - 1)


# fmt: off
DESIGNS = {
    291: Design("Dataset291_TotalSegmentator_part1_organs_1559subj",
                class_map_5_parts["class_map_part_organs"], ORGANS, 8, (1, 1, 2, 2, 2, 1)),
    293: Design("Dataset293_TotalSegmentator_part3_cardiac_1559subj",
                class_map_5_parts["class_map_part_cardiac"], VESSELS, 4, (1, 1, 1, 2, 2)),
    298: Design("Dataset298_TotalSegmentator_total_6mm_1559subj", class_map["total"], ORGANS + VESSELS, 8,
                (1, 2, 2, 2), 6.0, 64, first_kernel=3, trainer="nnUNetTrainer_4000epochs_NoMirroring"),
}
# fmt: on


@dataclass(frozen=True)
class Scan:
    """Axes run to the head, the front and the right, which is how nnU-Net reads a RAS image."""

    image: torch.Tensor
    labels: torch.Tensor
    spacing: Array
    boxes: list[Box]

    def around(self, labels: list[Label], margin_mm: Array | float) -> tuple[Array, Array]:
        ends = np.array([[(side.start, side.stop) for side in self.boxes[label - 1]] for label in labels])
        margin = np.broadcast_to(margin_mm, (2, 3)) / self.spacing
        low, high = ends[..., 0].min(axis=0) - margin[0], ends[..., 1].max(axis=0) + margin[1]
        return np.maximum(low, 0).astype(int), np.minimum(high, self.image.shape).astype(int)


def simulate(seed: int) -> tuple[Array, Array, Array, list[Box]]:
    rng = np.random.default_rng([seed, 1])
    pixel = float(rng.choice([0.9, 1.25, 1.5, 2, 2, 2.5, 3, 4]))
    spacing = (3.0, 2.0, 2.0) if seed % 3 == 0 else (rng.uniform(1, 5), pixel, pixel)
    severity = float(np.clip(rng.uniform(-0.15, 1.15), 0, 1))
    enhancement = rng.uniform(0, 320) if rng.random() < 0.3 else 0.0
    phantom = make_phantom(seed, severity, enhancement=enhancement, spacing=spacing)
    image, labels = (volume.array[:, ::-1, ::-1].copy() for volume in (phantom.image, phantom.labels))
    return image, labels, np.array(spacing), ndimage.find_objects(labels)


def build(design: Design, outputs: int) -> torch.nn.Module:
    stages = len(design.convolutions)
    widths = [min(design.width * 2**stage, WIDEST) for stage in range(stages)]
    return PlainConvUNet(
        *(1, stages, widths, torch.nn.Conv3d, design.kernels, design.strides, design.convolutions, outputs),
        n_conv_per_stage_decoder=1,
        conv_bias=True,
        norm_op=torch.nn.InstanceNorm3d,
        norm_op_kwargs={"eps": 1e-5, "affine": True},
        nonlin=torch.nn.LeakyReLU,
        nonlin_kwargs={"inplace": True},
    )


def nearest(labels: torch.Tensor, shape: list[int]) -> torch.Tensor:
    for axis, size in enumerate(shape):
        index = torch.linspace(0, labels.shape[axis] - 1, size, device=labels.device)
        labels = labels.index_select(axis, index.round().long())
    return labels


def prepare(image: torch.Tensor, zoom: Array) -> torch.Tensor:
    """Resamples corner to corner and normalises, as TotalSegmentator and nnU-Net do."""
    shape = np.maximum(np.round(zoom * image.shape), 1).astype(int).tolist()
    hu = functional.interpolate(image[None, None].float(), shape, mode="trilinear", align_corners=True)
    return (hu[0, 0].clamp(LOWEST_HU, HIGHEST_HU) - MEAN_HU) / DEVIATION_HU


def random_crop(design: Design, scan: Scan, rng: np.random.Generator) -> Box:
    """A box around some organs, in a scan that may stop at any level."""
    low, high = np.zeros(3, dtype=int), np.array(scan.image.shape)
    if design.spacing < 6 and rng.random() < 0.9:
        chosen = [design.known[0], *(label for label in design.known[1:] if rng.random() < 0.5)]
        chosen = chosen if rng.random() < 0.85 else [design.known[rng.integers(len(design.known))]]
        low, high = scan.around(chosen, rng.uniform(12, 48, (2, 3)))
        if rng.random() < 0.5:
            (low[0], *_), (high[0], *_) = scan.around([Label.LIVER], rng.uniform(0, 70, (2, 3)))
    if rng.random() < 0.4:
        length = min(round(rng.uniform(24, 260) / scan.spacing[0]), len(scan.image))
        low[0] = np.clip(rng.integers(len(scan.image)) - length // 2, 0, len(scan.image) - length)
        high[0] = low[0] + length
    return tuple(map(slice, low.tolist(), high.tolist()))


def random_tile(design: Design, scan: Scan, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    box = random_crop(design, scan, rng)
    hu = scan.image[box] + rng.normal(0, 4)
    if rng.random() < 0.25:
        hu += rng.uniform(0, 20) * torch.randn_like(hu)
    image = prepare(hu, scan.spacing / design.spacing * rng.uniform(0.96, 1.04, 3))
    labels = nearest(scan.labels[box], list(image.shape))
    padding: list[int] = []
    for size in reversed(image.shape):
        # Negative padding crops. Inference mostly puts tiles at the ends of a box, and centres a small one.
        share = np.clip(rng.uniform(-0.5, 1.5), 0, 1) if size > design.patch else rng.choice([0.5, 0.5, 0])
        before = int((design.patch - size) * share)
        padding += [before, design.patch - size - before]
    return functional.pad(image, padding), functional.pad(labels, padding)


def loss_of(logits: torch.Tensor, labels: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    """Cross-entropy less log Dice, which keeps a small organ from being given up while its Dice is near 0."""
    # A sample of a large tile's voxels teaches as much. An odd stride meets every position in a 2x2x2 cell.
    stride = 7 if labels.shape[-1] > 64 else 1
    log_chance = logits.movedim(1, -1).flatten(0, -2)[::stride].float().log_softmax(1)
    truth = labels.flatten()[::stride, None] == ids
    entropy = -torch.where(truth.any(1), (log_chance[:, 1:] * truth).sum(1), log_chance[:, 0]).mean()
    chance = log_chance[:, 1:].exp()
    dice = (2 * (chance * truth).sum(0) + 1) / ((chance + truth).sum(0) + 1)
    return 2 * entropy - (dice + 0.01).log().mean()


def train(design: Design, scans: list[Scan], steps: int, deadline: float, seed: int) -> torch.nn.Module:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    device = scans[0].image.device
    on_gpu = device.type == "cuda"
    network = build(design, len(design.known) + 1).to(device, memory_format=torch.channels_last_3d)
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
        tiles = [random_tile(design, scans[i], rng) for i in rng.integers(len(scans), size=BATCH)]
        images, labels = map(torch.stack, zip(*tiles, strict=True))
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            logits = forward(images[:, None])
        loss = loss_of(logits, labels, ids)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        if step % 200 == 0:
            print(f"{design.folder[:10]} step {step}: loss {loss:.3f}")
    return network.eval()


def dice_of(design: Design, network: torch.nn.Module, scan: Scan) -> list[float]:
    """On the scan's own grid, from unweighted tiles over a box around the known organs."""
    low, high = scan.around(list(design.known), 20 if design.spacing < 6 else 999)
    box = tuple(map(slice, low.tolist(), high.tolist()))
    image, truth = prepare(scan.image[box], scan.spacing / design.spacing), scan.labels[box]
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


def plans_of(design: Design) -> dict[str, Any]:
    """nnU-Net's old format, which the official weights use."""
    levels = len(design.convolutions) - 1
    configuration = {
        "data_identifier": "nnUNetPlans_3d_fullres",
        "preprocessor_name": "DefaultPreprocessor",
        "batch_size": BATCH,
        "batch_dice": True,
        "patch_size": [design.patch] * 3,
        "spacing": [design.spacing] * 3,
        "normalization_schemes": ["CTNormalization"],
        "use_mask_for_norm": [False],
        "UNet_class_name": "PlainConvUNet",
        "UNet_base_num_features": design.width,
        "unet_max_num_features": WIDEST,
        "n_conv_per_stage_encoder": design.convolutions,
        "n_conv_per_stage_decoder": [1] * levels,
        "num_pool_per_axis": [levels] * 3,
        "pool_op_kernel_sizes": design.strides,
        "conv_kernel_sizes": design.kernels,
    }
    for kind, order in (("data", 3), ("seg", 1), ("probabilities", 1)):
        options = {"is_seg": kind == "seg", "order": order, "order_z": 0, "force_separate_z": None}
        configuration[f"resampling_fn_{kind}"] = "resample_data_or_seg_to_shape"
        configuration[f"resampling_fn_{kind}_kwargs"] = options
    limits = {"percentile_00_5": LOWEST_HU, "percentile_99_5": HIGHEST_HU}
    return {
        "dataset_name": design.folder,
        "plans_name": "nnUNetPlans",
        "image_reader_writer": "NibabelIOWithReorient",
        "label_manager": "LabelManager",
        "transpose_forward": [0, 1, 2],
        "transpose_backward": [0, 1, 2],
        "configurations": {"3d_fullres": configuration},
        "foreground_intensity_properties_per_channel": {"0": {"mean": MEAN_HU, "std": DEVIATION_HU} | limits},
    }


def write(design: Design, trained: torch.nn.Module, out: Path) -> None:
    """Spreads the learned outputs over the full list of classes; the others can never win."""
    ids = {"background": 0} | {name: number for number, name in design.classes.items()}
    rows = [0, *(ids[label.name.lower()] for label in design.known)]
    network = build(design, len(ids))
    weights = network.state_dict()
    for name, learned in trained.state_dict().items():
        value = learned.cpu()
        if "seg_layers" in name:
            weights[name][:] = value[0] - (10 if name.endswith("bias") else 0)
            weights[name][rows] = value
        else:
            weights[name].copy_(value)

    folder = out / design.folder / f"{design.trainer}__nnUNetPlans__3d_fullres"
    (folder / "fold_0").mkdir(parents=True, exist_ok=True)
    dataset = {"test_only": True, "channel_names": {"0": "CT"}, "file_ending": ".nii.gz", "labels": ids}
    for name, content in (("dataset.json", dataset), ("plans.json", plans_of(design))):
        (folder / name).write_text(json.dumps(content, indent=1) + "\n")
    checkpoint = {
        "network_weights": weights,
        "trainer_name": design.trainer,
        "init_args": {"configuration": "3d_fullres"},
        "inference_allowed_mirroring_axes": None,
    }
    torch.save(checkpoint, folder / "fold_0" / "checkpoint_final.pth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "dicom_node/demo/weights")
    parser.add_argument("--steps", type=int, default=2400, help="training steps for each network")
    parser.add_argument("--phantoms", type=int, default=96, help="patients to train on")
    parser.add_argument("--datasets", type=int, nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--seconds", type=float, default=math.inf, help="wind training down by this time")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds

    seeds = range(FIRST_SEED, FIRST_SEED + options.phantoms + min(HELD_OUT, options.phantoms))
    with ProcessPoolExecutor() as pool:
        simulated = list(pool.map(simulate, seeds))
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    scans = [
        Scan(torch.as_tensor(image, device=device), torch.as_tensor(labels, device=device), spacing, boxes)
        for image, labels, spacing, boxes in simulated
    ]
    for number in options.datasets:
        design = DESIGNS[number]
        network = train(design, scans[: options.phantoms], options.steps, deadline, seed=number)
        write(design, network, options.out)
        dice = np.array([dice_of(design, network, scan) for scan in scans[options.phantoms :]])
        for label, scores in zip(design.known, dice.T, strict=True):
            print(f"{number} held-out Dice {label.name}: mean {scores.mean():.3f}, worst {scores.min():.3f}")


if __name__ == "__main__":
    main()
