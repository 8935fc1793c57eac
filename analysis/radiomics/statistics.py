"""Sums over probability tables that several families use."""

from collections.abc import Sequence

import numpy as np

from analysis.jit import kernel
from analysis.volume import Array

# pyradiomics adds this inside logarithms and to divisors. It shows in the values of rare levels.
EPSILON = float(np.spacing(1))


def entropy(probabilities: Array, axis: int | tuple[int, ...]) -> Array:
    return np.asarray(-(probabilities * np.log2(probabilities + EPSILON)).sum(axis=axis))


def mean_over_matrices(names: Sequence[str], table: Array) -> dict[str, float]:
    """The mean of each row of `table[feature, matrix]` where it is defined, or NaN if that is nowhere."""
    return dict(zip(names, _means(table).tolist(), strict=True))


@kernel
def _means(table: Array) -> Array:
    means = np.empty(len(table))
    for row in range(len(table)):
        means[row] = np.nanmean(table[row])
    return means
