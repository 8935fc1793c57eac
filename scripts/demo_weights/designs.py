"""The shapes of the demo's networks, and what each learns."""

from dataclasses import dataclass, replace

import torch
from dynamic_network_architectures.architectures.unet import PlainConvUNet
from totalsegmentator.map_to_binary import class_map, class_map_5_parts, class_map_parts_mr

from analysis.phantom.canvas import Label
from analysis.scan_kinds import Modality
from analysis.segmentation import tasks

LOWEST_HU, HIGHEST_HU = -300.0, 400.0
# Tiles are padded with zeros after normalisation; with this mean the padding looks like fat.
MEAN_HU, DEVIATION_HU = -100.0, 150.0
WIDEST = 24
State = dict[str, torch.Tensor]

ORGANS = (
    *(Label.LIVER, Label.SPLEEN, Label.STOMACH, Label.ESOPHAGUS, Label.DUODENUM, Label.SMALL_BOWEL),
    *(Label.COLON, Label.PANCREAS, Label.GALLBLADDER, Label.KIDNEY_LEFT, Label.KIDNEY_RIGHT),
)
VESSELS = (Label.PORTAL_VEIN_AND_SPLENIC_VEIN, Label.AORTA, Label.INFERIOR_VENA_CAVA, Label.HEART)
MR_KNOWN = (Label.LIVER, Label.SPLEEN, *VESSELS[:3])


@dataclass(frozen=True)
class Design:
    """A network has one output for each of `classes`, but learns only `known`."""

    part: tasks.Part
    classes: dict[int, str]
    known: tuple[Label, ...]
    width: int
    convolutions: tuple[int, ...]
    patch: int = 128
    # So many first stages look at single voxels. One of them halves the cost of a tile.
    pointwise: int = 1
    # So many first stages keep the input's resolution.
    unpooled: int = 1
    modality: Modality = Modality.CT
    batch: int = 4
    # The share of its tiles that come from a box around some organs, and not from the whole scan.
    boxed: float = 0.9
    # A sample of a large tile's voxels teaches as much. An odd stride meets every position in a 2x2x2 cell.
    loss_stride: int = 7

    @property
    def kernels(self) -> list[list[int]]:
        return [[1 if stage < self.pointwise else 3] * 3 for stage in range(len(self.convolutions))]

    @property
    def strides(self) -> list[list[int]]:
        return [[1 if stage < self.unpooled else 2] * 3 for stage in range(len(self.convolutions))]


# fmt: off
CT_DESIGNS = {
    291: Design(tasks.ORGANS, class_map_5_parts["class_map_part_organs"], ORGANS, 8, (1, 1, 2, 2, 2, 1)),
    293: Design(tasks.VESSELS, class_map_5_parts["class_map_part_cardiac"], VESSELS, 4, (1, 1, 1, 2, 2)),
    298: Design(tasks.SCOUT, class_map["total"], ORGANS + VESSELS, 8, (1, 2, 2, 2),
                patch=64, pointwise=0, boxed=0, loss_stride=1),
}
# Both have the layers of the CT vessels' network, and from their second stage on see the same 3 mm voxels.
MR_FINE = replace(CT_DESIGNS[293], part=tasks.MR_ORGANS, classes=class_map_parts_mr["class_map_part_organs"],
                  known=MR_KNOWN, pointwise=2, modality=Modality.MR, batch=1)
MR_SCOUT = replace(MR_FINE, part=tasks.MR_SCOUT, classes=class_map["total_mr"],
                   patch=64, unpooled=2, boxed=0.65, loss_stride=3)
# fmt: on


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
