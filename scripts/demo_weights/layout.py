"""Writing a network as TotalSegmentator's own lie on disk."""

import json
from pathlib import Path
from typing import Any

import torch

from analysis.scan_kinds import Modality
from analysis.segmentation.weights import CHECKPOINT, DATASET, PLANS
from scripts.demo_weights.designs import (
    DEVIATION_HU,
    HIGHEST_HU,
    LOWEST_HU,
    MEAN_HU,
    WIDEST,
    Design,
    State,
    build,
)

NORMALIZATION = {Modality.CT: "CTNormalization", Modality.MR: "ZScoreNormalization"}


def plans_of(design: Design) -> dict[str, Any]:
    """nnU-Net's old format, which the official weights use."""
    levels = len(design.convolutions) - 1
    configuration = {
        "data_identifier": "nnUNetPlans_3d_fullres",
        "preprocessor_name": "DefaultPreprocessor",
        "batch_size": design.batch,
        "batch_dice": True,
        "patch_size": [design.patch] * 3,
        "spacing": [design.part.spacing] * 3,
        "normalization_schemes": [NORMALIZATION[design.modality]],
        "use_mask_for_norm": [False],
        "UNet_class_name": "PlainConvUNet",
        "UNet_base_num_features": design.width,
        "unet_max_num_features": WIDEST,
        "n_conv_per_stage_encoder": design.convolutions,
        "n_conv_per_stage_decoder": [1] * levels,
        "num_pool_per_axis": [len(design.convolutions) - design.unpooled] * 3,
        "pool_op_kernel_sizes": design.strides,
        "conv_kernel_sizes": design.kernels,
    }
    for kind, order in (("data", 3), ("seg", 1), ("probabilities", 1)):
        options = {"is_seg": kind == "seg", "order": order, "order_z": 0, "force_separate_z": None}
        configuration[f"resampling_fn_{kind}"] = "resample_data_or_seg_to_shape"
        configuration[f"resampling_fn_{kind}_kwargs"] = options
    limits = {"percentile_00_5": LOWEST_HU, "percentile_99_5": HIGHEST_HU}
    return {
        "dataset_name": design.part.name,
        "plans_name": "nnUNetPlans",
        "image_reader_writer": "NibabelIOWithReorient",
        "label_manager": "LabelManager",
        "transpose_forward": [0, 1, 2],
        "transpose_backward": [0, 1, 2],
        "configurations": {"3d_fullres": configuration},
        "foreground_intensity_properties_per_channel": {"0": {"mean": MEAN_HU, "std": DEVIATION_HU} | limits},
    }


def write(design: Design, trained: State, out: Path) -> None:
    """Spreads the learned outputs over the full list of classes; the others can never win."""
    ids = {"background": 0} | {name: number for number, name in design.classes.items()}
    rows = [0, *(ids[label.name.lower()] for label in design.known)]
    network = build(design, len(ids))
    weights = network.state_dict()
    for name, learned in trained.items():
        value = learned.cpu()
        if "seg_layers" in name:
            weights[name][:] = value[0] - (10 if name.endswith("bias") else 0)
            weights[name][rows] = value
        else:
            weights[name].copy_(value)

    folder = out / design.part.folder
    (folder / CHECKPOINT).parent.mkdir(parents=True, exist_ok=True)
    dataset = {
        "test_only": True,
        "channel_names": {"0": design.modality},
        "file_ending": ".nii.gz",
        "labels": ids,
    }
    for name, content in ((DATASET, dataset), (PLANS, plans_of(design))):
        (folder / name).write_text(json.dumps(content, indent=1) + "\n")
    checkpoint = {
        "network_weights": weights,
        "trainer_name": design.part.trainer,
        "init_args": {"configuration": "3d_fullres"},
        "inference_allowed_mirroring_axes": None,
    }
    torch.save(checkpoint, folder / CHECKPOINT)
