"""Loading an nnU-Net checkpoint into the network that its plans describe."""

import json
import pickle
import warnings
from typing import Any

import torch
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

from analysis.errors import SetupError
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import CHECKPOINT, DATASET, PLANS, Weights


class _Inert:
    """Stands in for everything in a checkpoint that is not a tensor, so that none of its code runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def load_network(weights: Weights, part: Part) -> Any:
    plans = PlansManager(json.loads(weights.path(part, PLANS).read_bytes()))
    labels = plans.get_label_manager(json.loads(weights.path(part, DATASET).read_bytes()))
    with warnings.catch_warnings(action="ignore"):  # the official plans are in nnU-Net's old format
        config = plans.get_configuration("3d_fullres")
    network = get_network_from_plans(
        config.network_arch_class_name,
        config.network_arch_init_kwargs,
        config.network_arch_init_kwargs_req_import,
        input_channels=1,
        output_channels=labels.num_segmentation_heads,
        allow_init=False,
        deep_supervision=False,
    )
    path = weights.path(part, CHECKPOINT)
    try:
        # nnU-Net saves its training log beside the weights, as NumPy objects.
        extras = [(_Inert, name) for name in torch.serialization.get_unsafe_globals_in_checkpoint(path)]
        with torch.serialization.safe_globals(extras):
            network.load_state_dict(
                torch.load(path, map_location="cpu", weights_only=True)["network_weights"]
            )
    except (ValueError, RuntimeError, KeyError, pickle.UnpicklingError) as error:
        raise SetupError(f"{path} is damaged or does not fit its plans; fetch or import it again") from error
    return network.eval().requires_grad_(False)
