"""The TotalSegmentator package itself, with its telemetry and downloads off."""

import io
import json
import multiprocessing
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from analysis.organs import Organ
from analysis.segmentation.device import uses_cuda
from analysis.segmentation.settings import Device
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import Weights
from analysis.volume import Array, Volume


class TotalSegmentatorEngine:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.weights = weights
        self._cuda = uses_cuda(device)

    def predict(self, part: Part, image: Volume) -> Array:
        task = self.weights.task
        with _offline(self.weights):
            from totalsegmentator.nnunet import nnUNet_predict_image

            labels, _, _ = nnUNet_predict_image(
                _to_nifti(image),
                None,
                # A list makes it map a part's classes to those of the task.
                part.task if part is task.scout else [part.task],
                task_name=task.name,
                folds=[0],
                trainer=part.trainer,
                resample=part.spacing,
                nr_threads_saving=1,
                quiet=True,
                device="cuda" if self._cuda else "cpu",
            )
        return task.as_total(_from_nifti(labels))

    def plain_run(self, image: Volume) -> Array:
        """What `TotalSegmentator --roi_subset` gives for our organs, with its own crop."""
        with _offline(self.weights):
            from totalsegmentator.python_api import totalsegmentator

            labels = totalsegmentator(
                _to_nifti(image),
                ml=True,
                task=self.weights.task.name,
                roi_subset=[organ.name.lower() for organ in Organ],
                nr_thr_saving=1,
                quiet=True,
                device="gpu" if self._cuda else "cpu",
            )
        return self.weights.task.as_total(_from_nifti(labels))


@contextmanager
def _offline(weights: Weights) -> Iterator[None]:
    """Give the package a home in which usage statistics are off and no part seems to need a download.

    It also deletes folders of old weights where it finds them, so it sees links and never the real folder.
    """
    from totalsegmentator.map_tasks_config import TASK_ID_WEIGHTS_CONFIGS

    with tempfile.TemporaryDirectory(prefix="hepanode-") as name:
        home = Path(name)
        config = {"send_usage_stats": False, "statistics_disclaimer_shown": True, "prediction_counter": 0}
        (home / "config.json").write_text(json.dumps(config))
        for part in weights.task.parts:
            (home / part.name).symlink_to(weights.root / part.name)
        for task in weights.task.datasets:
            (home / TASK_ID_WEIGHTS_CONFIGS[task]["foldername"]).mkdir(exist_ok=True)
        # The package and nnU-Net take these from the environment alone. They stay set: once the folder
        # is gone a stray call fails, where the defaults would go online.
        keys = (
            "TOTALSEG_HOME_DIR",
            "TOTALSEG_WEIGHTS_PATH",
            "nnUNet_raw",
            "nnUNet_preprocessed",
            "nnUNet_results",
        )
        os.environ.update(dict.fromkeys(keys, name))
        # nnU-Net starts one helper by the default method. A fork of a process with threads can hang for good.
        multiprocessing.set_start_method("spawn", force=True)
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield


def _to_nifti(image: Volume) -> Any:
    ras = np.diag([-1.0, -1, 1, 1]) @ image.affine[:, [2, 1, 0, 3]]
    return nibabel.Nifti1Image(image.array.T, ras)


def _from_nifti(labels: Any) -> Array:
    return np.ascontiguousarray(np.asanyarray(labels.dataobj).T, np.uint8)
