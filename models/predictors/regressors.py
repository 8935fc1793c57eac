"""Applying a support vector machine or a regression forest from its arrays."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from analysis.volume import Array
from models.predictors.trees import Trees


def pack(arrays: Mapping[str, Array]) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return content.getvalue()


@lru_cache(maxsize=2)
def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def _kernel(scaled: Sequence[float], arrays: Mapping[str, Array]) -> float:
    distances = ((arrays["support"] - np.array(scaled)) ** 2).sum(axis=1)
    return float(arrays["weights"] @ np.exp(-arrays["gamma"] * distances))


def _forest(scaled: Sequence[float], arrays: Mapping[str, Array]) -> float:
    return Trees(**arrays).score(scaled)


FORMS = {"kernel": _kernel, "forest": _forest}
