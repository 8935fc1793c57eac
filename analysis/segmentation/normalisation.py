"""nnU-Net's ways of scaling a network's input, by the names that plans give them."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import binary_fill_holes

from analysis.segmentation.weights import Plan
from analysis.volume import Array


def _windowed(image: Array, plan: Plan) -> Array:
    return np.asarray((np.clip(image, *plan.window) - plan.mean) / plan.std)


def _z_scores(image: Array, plan: Plan) -> Array:
    inside = binary_fill_holes(image != 0) if plan.within_nonzero else ...
    values, scores = image[inside], np.zeros_like(image)
    scores[inside] = (values - values.mean()) / max(values.std(), 1e-8)
    return scores


NORMALISATIONS: dict[str, Callable[[Array, Plan], Array]] = {
    "CTNormalization": _windowed,
    "ZScoreNormalization": _z_scores,
}
