"""Applying a support vector machine or a regression forest from its arrays."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from analysis.volume import Array

LEAF = -1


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
    """All trees' nodes stand in one list, and each tree starts at one of `roots`."""
    x, nodes = np.array(scaled, np.float32), arrays["roots"].copy()  # the trees were grown on float32
    while (inner := arrays["left"][nodes] != LEAF).any():
        at = nodes[inner]
        below = x[arrays["feature"][at]] <= arrays["threshold"][at]
        nodes[inner] = np.where(below, arrays["left"][at], arrays["right"][at])
    return float(arrays["value"][nodes].mean())


FORMS = {"kernel": _kernel, "forest": _forest}
