"""Sums over probability tables that several families use."""

from collections.abc import Sequence

import numpy as np

from analysis.volume import Array

# pyradiomics adds this inside logarithms and to divisors. It shows in the values of rare levels.
EPSILON = float(np.spacing(1))


def entropy(probabilities: Array, axis: int | tuple[int, ...]) -> Array:
    return np.asarray(-(probabilities * np.log2(probabilities + EPSILON)).sum(axis=axis))


def mean_over_matrices(names: Sequence[str], table: Array) -> dict[str, float]:
    """The mean of each row of `table[feature, matrix]` where it is defined, or NaN if that is nowhere."""
    defined = ~np.isnan(table)
    with np.errstate(invalid="ignore"):
        means = table.sum(axis=1, where=defined) / defined.sum(axis=1)
    return dict(zip(names, means.tolist(), strict=True))
