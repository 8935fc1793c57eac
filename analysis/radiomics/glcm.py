"""Features of the symmetric grey level co-occurrence matrix, averaged over directions."""

import numpy as np

from analysis.radiomics.jit import kernel
from analysis.radiomics.pairs import Pairs
from analysis.radiomics.statistics import EPSILON, central_moment, entropy, mean_over_matrices
from analysis.volume import Array

# Directions are worked on together, up to this many cells at a time.
_BATCH_CELLS = 4_000_000


def glcm_features(pairs: Pairs, with_mcc: bool) -> dict[str, float]:
    """MCC needs eigenvalues, which cost more than all the other features together."""
    level = pairs.levels.present
    directions = np.flatnonzero(pairs.per_direction)
    batches = max(1, min(len(directions), len(directions) * len(level) ** 2 // _BATCH_CELLS))
    parts = [
        _by_direction(pairs.cooccurrences(batch), level, with_mcc)
        for batch in np.array_split(directions, batches)
    ]
    features = mean_over_matrices({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    if len(level) == 1:
        features["MCC"] = 1.0
    return features


def _by_direction(counts: Array, level: Array, with_mcc: bool) -> dict[str, Array]:
    top = level[-1]
    joint = counts / counts.sum(axis=(0, 1))
    marginal = joint.sum(axis=1)
    independent = marginal[:, None] * marginal
    by_sum, by_gap = np.zeros((joint.shape[2], 2 * top + 1)), np.zeros((joint.shape[2], top))
    _fold(joint, level, by_sum, by_gap)
    total, gap = np.arange(2.0 * top + 1), np.arange(float(top))

    mean, variance = level @ marginal, central_moment(marginal.T, level, 2)
    contrast = by_gap @ gap**2
    covariance = variance - contrast / 2

    joint_entropy = entropy(joint, axis=(0, 1))
    surprise = -np.log2(independent + EPSILON)
    with np.errstate(invalid="ignore", divide="ignore"):
        imc1 = (joint_entropy - (joint * surprise).sum(axis=(0, 1))) / entropy(marginal, axis=0)
        imc2 = np.sqrt(1 - np.e ** (-2 * ((independent * surprise).sum(axis=(0, 1)) - joint_entropy)))
    features = {
        "Autocorrelation": covariance + mean**2,
        "ClusterProminence": central_moment(by_sum, total, 4),
        "ClusterShade": central_moment(by_sum, total, 3),
        "ClusterTendency": central_moment(by_sum, total, 2),
        "Contrast": contrast,
        "Correlation": np.where(variance == 0, 1, covariance / (variance + EPSILON)),
        "DifferenceAverage": by_gap @ gap,
        "DifferenceEntropy": entropy(by_gap, axis=1),
        "DifferenceVariance": central_moment(by_gap, gap, 2),
        "Id": by_gap @ (1 / (1 + gap)),
        "Idm": by_gap @ (1 / (1 + gap**2)),
        "Idmn": by_gap @ (1 / (1 + (gap / top) ** 2)),
        "Idn": by_gap @ (1 / (1 + gap / top)),
        "Imc1": imc1,
        "Imc2": imc2,
        "InverseVariance": by_gap[:, 1:] @ gap[1:] ** -2,
        "JointAverage": mean,
        "JointEnergy": (joint * joint).sum(axis=(0, 1)),
        "JointEntropy": joint_entropy,
        "MaximumProbability": joint.max(axis=(0, 1)),
        "SumAverage": 2 * mean,
        "SumEntropy": entropy(by_sum, axis=1),
        "SumSquares": variance,
    }
    if with_mcc and len(level) > 1:
        features["MCC"] = _maximal_correlation(joint, independent)
    return features


def _maximal_correlation(joint: Array, independent: Array) -> Array:
    """The root of the second largest eigenvalue of Haralick's Q.

    But for EPSILON in its divisor, Q is similar to the square of a symmetric matrix, whose eigenvalues are
    several times cheaper. Q itself is needed only where EPSILON skews it by enough to show in the seventh
    digit, or where the eigenvalue is so near zero that its root magnifies round-off.
    """
    divisor = independent + EPSILON
    symmetric = joint / np.sqrt(divisor)
    second = np.sort(np.abs(np.linalg.eigvalsh(symmetric.transpose(2, 0, 1))))[:, -2]
    if (second > 1e-4).all() and (symmetric * EPSILON < 5e-4 * divisor).all():
        return np.asarray(second)
    q = np.zeros_like(joint)
    _haralick_q(joint, divisor, q)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.sqrt(np.sort(np.linalg.eigvals(q.transpose(2, 0, 1)))[:, -2]).real)


@kernel
def _fold(joint: Array, level: Array, by_sum: Array, by_gap: Array) -> None:
    for i in range(len(level)):
        for j in range(len(level)):
            total, gap = level[i] + level[j], abs(level[i] - level[j])
            for way in range(joint.shape[2]):
                by_sum[way, total] += joint[i, j, way]
                by_gap[way, gap] += joint[i, j, way]


@kernel
def _haralick_q(joint: Array, divisor: Array, q: Array) -> None:
    for way in range(joint.shape[2]):
        for i in range(len(joint)):
            for k in range(len(joint)):
                if joint[i, k, way]:
                    for j in range(len(joint)):
                        q[i, j, way] += joint[i, k, way] * joint[k, j, way] / divisor[i, k, way]
