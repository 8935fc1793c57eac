"""The networks of TotalSegmentator's tasks `total` and `total_mr` that the product runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.scan_kinds import Modality
from analysis.volume import Array


@dataclass(frozen=True)
class Part:
    """One of the networks. Its class `n` is its task's class `n + first_class`."""

    task: int
    name: str
    trainer: str
    spacing: float
    first_class: int = 0

    @property
    def folder(self) -> Path:
        return Path(self.name, f"{self.trainer}__nnUNetPlans__3d_fullres")


@dataclass(frozen=True)
class Task:
    """`scout` finds the boxes for the `fine` networks. `datasets` are all that TotalSegmentator looks for."""

    name: str
    release: str
    scout: Part
    fine: tuple[Part, ...]
    datasets: range
    total_ids: Mapping[int, int] | None = None

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.scout, *self.fine

    def as_total(self, classes: Array) -> Array:
        """The task's own class ids as those of `total`, which is the one numbering that the product knows."""
        if self.total_ids is None:
            return classes
        table = np.zeros(256, np.uint8)
        table[list(self.total_ids)] = list(self.total_ids.values())
        return np.asarray(table[classes])


SCOUT = Part(
    298, "Dataset298_TotalSegmentator_total_6mm_1559subj", "nnUNetTrainer_4000epochs_NoMirroring", 6.0
)
ORGANS = Part(291, "Dataset291_TotalSegmentator_part1_organs_1559subj", "nnUNetTrainerNoMirroring", 1.5)
VESSELS = Part(293, "Dataset293_TotalSegmentator_part3_cardiac_1559subj", "nnUNetTrainerNoMirroring", 1.5, 50)

MR_TRAINER = "nnUNetTrainer_2000epochs_NoMirroring"
# TotalSegmentator crops MR with its 3 mm network, having found the 6 mm one too poor.
MR_SCOUT = Part(852, "Dataset852_TotalSegMRI_total_3mm_1088subj", MR_TRAINER, 3.0)
MR_ORGANS = Part(850, "Dataset850_TotalSegMRI_part1_organs_1088subj", MR_TRAINER, 1.5)
# Whole lungs, unnumbered vertebrae and discs have no class in `total`.
MR_TOTAL_IDS = {
    **{n: n for n in range(1, 10)},
    **{12: 15, 13: 18, 14: 19, 15: 20, 16: 21, 17: 22, 18: 25, 21: 79, 22: 51, 23: 52},
    **{n: n + 39 for n in range(24, 40)},
    **{n: n + 40 for n in range(40, 51)},
}

TASKS = {
    Modality.CT: Task("total", "v2.0.0-weights", SCOUT, (ORGANS, VESSELS), range(291, 296)),
    Modality.MR: Task("total_mr", "v2.5.0-weights", MR_SCOUT, (MR_ORGANS,), range(850, 852), MR_TOTAL_IDS),
}
