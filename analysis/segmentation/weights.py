"""TotalSegmentator's weights as they lie on disk."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.errors import SetupError
from analysis.findings import Origin


@dataclass(frozen=True)
class Part:
    """One of the networks. Its class `n` is the `total` class `n + first_class`."""

    task: int
    name: str
    trainer: str
    spacing: float
    first_class: int = 0

    @property
    def folder(self) -> Path:
        return Path(self.name, f"{self.trainer}__nnUNetPlans__3d_fullres")


SCOUT = Part(
    298, "Dataset298_TotalSegmentator_total_6mm_1559subj", "nnUNetTrainer_4000epochs_NoMirroring", 6.0
)
ORGANS = Part(291, "Dataset291_TotalSegmentator_part1_organs_1559subj", "nnUNetTrainerNoMirroring", 1.5)
VESSELS = Part(293, "Dataset293_TotalSegmentator_part3_cardiac_1559subj", "nnUNetTrainerNoMirroring", 1.5, 50)
PARTS = (SCOUT, ORGANS, VESSELS)
PLANS, DATASET, CHECKPOINT = FILES = ("plans.json", "dataset.json", "fold_0/checkpoint_final.pth")


@dataclass(frozen=True)
class Plan:
    """What a network expects of its input. `patch` is in the network's axis order."""

    patch: tuple[int, ...]
    axes: tuple[int, ...]
    spacing: tuple[float, ...]
    normalization: str
    window: tuple[float, float]
    mean: float
    std: float
    test_only: bool


@dataclass(frozen=True)
class Weights:
    root: Path
    plans: dict[Part, Plan]

    @classmethod
    def open(cls, root: Path) -> "Weights":
        missing = [p.name for p in PARTS if not all((root / p.folder / file).is_file() for file in FILES)]
        if missing:
            raise SetupError(
                f"The segmentation weights in {root} lack {', '.join(missing)}. Run `hepanode weights fetch "
                f"--to {root}`, or on a host without internet `hepanode weights import SOURCE --to {root}`"
            )
        return cls(root.absolute(), {part: _read_plan(root / part.folder) for part in PARTS})

    def path(self, part: Part, file: str) -> Path:
        return self.root / part.folder / file

    @property
    def test_only(self) -> bool:
        return any(plan.test_only for plan in self.plans.values())

    @cached_property
    def origin(self) -> Origin:
        digest = hashlib.sha256()
        for part in PARTS:
            for file in FILES:
                with self.path(part, file).open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
        return Origin(weights=digest.hexdigest()[:16], test_only=self.test_only)


def _read_plan(folder: Path) -> Plan:
    try:
        plans, dataset = (json.loads((folder / file).read_bytes()) for file in (PLANS, DATASET))
        config = plans["configurations"]["3d_fullres"]
        intensity = plans["foreground_intensity_properties_per_channel"]["0"]
        return Plan(
            patch=tuple(config["patch_size"]),
            axes=tuple(plans["transpose_forward"]),
            spacing=tuple(config["spacing"]),
            normalization=config["normalization_schemes"][0],
            window=(intensity["percentile_00_5"], intensity["percentile_99_5"]),
            mean=intensity["mean"],
            std=intensity["std"],
            test_only=bool(dataset.get("test_only")),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(
            f"{folder} does not hold nnU-Net plans ({error!r}); fetch or import it again"
        ) from error
