"""Features of the symmetric grey level co-occurrence matrix, averaged over directions."""

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.pairs import Pairs
from analysis.radiomics.statistics import EPSILON, entropy, mean_over_matrices
from analysis.volume import Array

# Directions are worked on together, up to this many cells at a time.
_BATCH_CELLS = 4_000_000
# The rows of the table of features: those that `_fill` writes, then those that need the whole matrix.
_NAMES = (
    *("JointAverage", "SumSquares", "Autocorrelation", "Correlation", "JointEnergy", "MaximumProbability"),
    *("SumAverage", "ClusterTendency", "ClusterShade", "ClusterProminence", "SumEntropy"),
    *("DifferenceAverage", "DifferenceVariance", "DifferenceEntropy", "Contrast"),
    *("Id", "Idm", "Idn", "Idmn", "InverseVariance"),
    *("JointEntropy", "Imc1", "Imc2", "MCC"),
)


def glcm_features(pairs: Pairs, with_mcc: bool) -> dict[str, float]:
    """MCC needs eigenvalues, which can cost more than all the other features together; unasked, it is NaN."""
    level = pairs.levels.present
    directions = np.flatnonzero(pairs.per_direction)
    step = max(_BATCH_CELLS // len(level) ** 2, 1)
    table = np.full((len(_NAMES), len(directions)), np.nan)
    for first in range(0, len(directions), step):
        batch = slice(first, first + step)
        table[:, batch] = _by_direction(pairs.together[directions[batch]].transpose(1, 2, 0), level, with_mcc)
    features = mean_over_matrices(_NAMES, table)
    if len(level) == 1:
        features["MCC"] = 1.0
    return features


def _by_direction(counts: Array, level: Array, with_mcc: bool) -> Array:
    joint = np.divide(counts, counts.sum(axis=(0, 1)), order="C")
    marginal = joint.sum(axis=1)
    independent = marginal[:, None] * marginal
    table = np.zeros((len(_NAMES), joint.shape[2]))
    _fill(joint, marginal, level, table)
    # Where levels are independent, Imc2 is the root of round-off, so these take NumPy's logarithm and sums.
    surprise = -np.log2(independent + EPSILON)
    table[-4] = joint_entropy = entropy(joint, axis=(0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        table[-3] = (joint_entropy - (joint * surprise).sum(axis=(0, 1))) / entropy(marginal, axis=0)
        table[-2] = np.sqrt(1 - np.e ** (-2 * ((independent * surprise).sum(axis=(0, 1)) - joint_entropy)))
    table[-1] = _maximal_correlation(joint, independent) if with_mcc and len(level) > 1 else np.nan
    return table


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
def _fill(joint: Array, marginal: Array, level: Array, table: Array) -> None:
    top = level[-1]
    for way in range(joint.shape[2]):
        out = table[:, way]
        by_level, by_sum, by_gap = np.zeros(top + 1), np.zeros(2 * top + 1), np.zeros(top)
        for i in range(len(level)):
            by_level[level[i]] = marginal[i, way]
            for j in range(len(level)):
                share = joint[i, j, way]
                by_sum[level[i] + level[j]] += share
                by_gap[abs(level[i] - level[j])] += share
                out[4] += share * share
                out[5] = max(out[5], share)
        mean, variance, _, _, _ = _describe(by_level)
        out[6], out[7], out[8], out[9], out[10] = _describe(by_sum)
        out[11], out[12], _, _, out[13] = _describe(by_gap)
        out[14] = contrast = out[12] + out[11] ** 2
        covariance = variance - contrast / 2
        out[0], out[1], out[2] = mean, variance, covariance + mean**2
        out[3] = covariance / (variance + EPSILON) if variance else 1.0
        for gap in range(top):
            out[15] += by_gap[gap] / (1 + gap)
            out[16] += by_gap[gap] / (1 + gap**2)
            out[17] += by_gap[gap] / (1 + gap / top)
            out[18] += by_gap[gap] / (1 + (gap / top) ** 2)
            out[19] += by_gap[gap] / gap**2 if gap else 0.0


@kernel
def _describe(shares: Array) -> tuple[float, float, float, float, float]:
    """The mean, the second to fourth central moments and the entropy of a distribution over 0, 1, 2, ..."""
    mean = second = third = fourth = bits = 0.0
    for value in range(len(shares)):
        mean += shares[value] * value
    for value in range(len(shares)):
        if shares[value]:
            second += shares[value] * (value - mean) ** 2
            third += shares[value] * (value - mean) ** 3
            fourth += shares[value] * (value - mean) ** 4
            bits -= shares[value] * np.log2(shares[value] + EPSILON)
    return mean, second, third, fourth, bits


@kernel
def _haralick_q(joint: Array, divisor: Array, q: Array) -> None:
    for way in range(joint.shape[2]):
        for i in range(len(joint)):
            for k in range(len(joint)):
                if joint[i, k, way]:
                    for j in range(len(joint)):
                        q[i, j, way] += joint[i, k, way] * joint[k, j, way] / divisor[i, k, way]
