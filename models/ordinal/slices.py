"""Turning the patients' slices into features, by a pretrained network."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.errors import Declined, SetupError
from analysis.regions.names import Region
from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.extras import from_extra
from models.predictors.packing import pack
from models.predictors.staging import Network
from models.recipes.recipe import Progress

PRETRAINED, PRETRAINED_FILE = "timm/resnet18.a1_in1k", "model.safetensors"


def pretrained_resnet(folder: Path | None) -> tuple[Network, bytes]:
    """The ImageNet network without its last layer, and the content of its file."""
    if folder and not (folder / PRETRAINED_FILE).is_file():
        raise SetupError(f"{folder} has no {PRETRAINED_FILE}; put that file of {PRETRAINED} there")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    timm = from_extra("timm")
    source = {"file": str(folder / PRETRAINED_FILE)} if folder else {}
    try:
        model = timm.create_model(
            Path(PRETRAINED).name, pretrained=True, num_classes=0, pretrained_cfg_overlay=source
        )
    except Exception as error:  # the hub's client, safetensors and torch share no narrower base
        raise SetupError(
            f"Cannot load {PRETRAINED} from {folder or 'the model hub'} ({type(error).__name__}); "
            f"give --pretrained a folder with its {PRETRAINED_FILE}"
        ) from error
    weights = pack({name: tensor.numpy() for name, tensor in model.state_dict().items()})
    # The digest keeps the outputs of two different networks from being taken for each other.
    prefix = f"{Region.LIVER}.resnet18_{hashlib.sha256(weights).hexdigest()[:8]}"
    return Network(file="resnet18.npz", prefix=prefix), weights


def check_slices(cohort: Cohort) -> None:
    if lacking := [p for p in cohort.patients if p.slices is None or not p.slices.is_file()]:
        raise Declined(
            f"the ResNet needs each patient's slices, and {len(lacking)} have none, first in row "
            f"{lacking[0].record.line}; keep the table with the files that `hepanode cohort extract` wrote beside it"
        )


def as_seen(
    cohort: Cohort, look: Callable[[Array], dict[str, float]], progress: Progress | None = None
) -> Cohort:
    """The same patients, with what `look` makes of their slices in place of their features."""
    check_slices(cohort)
    rows = []
    for path in filter(None, (patient.slices for patient in cohort.patients)):
        try:
            rows.append(look(np.load(path, allow_pickle=False)))
        except (Declined, ValueError, EOFError) as error:
            raise Declined(f"{path} is not as `hepanode cohort extract` wrote it: {error}") from error
        if progress:
            progress(len(rows), len(cohort))
    return replace(
        cohort, names=tuple(rows[0]), features=np.array([list(row.values()) for row in rows]), repeats=None
    )
