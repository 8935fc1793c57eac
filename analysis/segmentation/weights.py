"""TotalSegmentator's weights as they lie on disk."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from analysis.errors import SetupError
from analysis.findings import Origin
from analysis.scan_kinds import Modality
from analysis.segmentation.tasks import TASKS, Part, Task

PLANS, DATASET, CHECKPOINT = FILES = ("plans.json", "dataset.json", "fold_0/checkpoint_final.pth")


@dataclass(frozen=True)
class Plan:
    """What a network expects of its input. `patch` is in the network's axis order."""

    patch: tuple[int, ...]
    axes: tuple[int, ...]
    spacing: tuple[float, ...]
    normalization: str
    within_nonzero: bool
    window: tuple[float, float]
    mean: float
    std: float
    test_only: bool


@dataclass(frozen=True)
class Weights:
    root: Path
    plans: dict[Part, Plan]
    modality: Modality = Modality.CT

    @classmethod
    def open(cls, root: Path, modality: Modality = Modality.CT) -> "Weights":
        """One folder may hold the weights of both modalities."""
        parts = TASKS[modality].parts
        missing = [p.name for p in parts if not all((root / p.folder / file).is_file() for file in FILES)]
        if missing:
            options = (
                f"--to {root}" if modality is Modality.CT else f"--modality {modality.lower()} --to {root}"
            )
            raise SetupError(
                f"The segmentation weights in {root} lack {', '.join(missing)}. Run `hepanode weights fetch "
                f"{options}`, or on a host without internet `hepanode weights import SOURCE {options}`"
            )
        return cls(root.absolute(), {part: _read_plan(root / part.folder) for part in parts}, modality)

    @property
    def task(self) -> Task:
        return TASKS[self.modality]

    def path(self, part: Part, file: str) -> Path:
        return self.root / part.folder / file

    @property
    def test_only(self) -> bool:
        return any(plan.test_only for plan in self.plans.values())

    @cached_property
    def origin(self) -> Origin:
        digest = hashlib.sha256()
        for part in self.task.parts:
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
            within_nonzero=config["use_mask_for_norm"][0],
            window=(intensity["percentile_00_5"], intensity["percentile_99_5"]),
            mean=intensity["mean"],
            std=intensity["std"],
            test_only=bool(dataset.get("test_only")),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(
            f"{folder} does not hold nnU-Net plans ({error!r}); fetch or import it again"
        ) from error
