"""Applying a support vector machine or a regression forest from its arrays."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.volume import Array
from models.predictors.trees import Trees


def _kernel(scaled: Sequence[float], arrays: Mapping[str, Array]) -> float:
    distances = ((arrays["support"] - np.array(scaled)) ** 2).sum(axis=1)
    return float(arrays["weights"] @ np.exp(-arrays["gamma"] * distances))


def _forest(scaled: Sequence[float], arrays: Mapping[str, Array]) -> float:
    return Trees(**arrays).score(scaled)


FORMS = {"kernel": _kernel, "forest": _forest}
