"""Sums over probability tables that several families use."""

import numpy as np

from analysis.volume import Array

# pyradiomics adds this inside logarithms and to divisors. It shows in the values of rare levels.
EPSILON = float(np.spacing(1))


def entropy(probabilities: Array, axis: int | tuple[int, ...]) -> Array:
    return np.asarray(-(probabilities * np.log2(probabilities + EPSILON)).sum(axis=axis))


def central_moment(probabilities: Array, values: Array, order: int) -> Array:
    """One moment for each row of `probabilities[matrix, value]`."""
    offsets = values - (probabilities @ values)[:, None]
    terms = probabilities * offsets
    for _ in range(order - 1):
        terms *= offsets
    return np.asarray(terms.sum(axis=1))


def mean_over_matrices(features: dict[str, Array]) -> dict[str, float]:
    """Each feature's mean over the matrices in which it is defined, or NaN if there are none."""
    table = np.array(list(features.values()))
    defined = ~np.isnan(table)
    with np.errstate(invalid="ignore"):
        means = table.sum(axis=1, where=defined) / defined.sum(axis=1)
    return dict(zip(features, means.tolist(), strict=True))
