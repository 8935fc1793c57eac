"""The steps before a learner. None looks at the outcome. Each says in `kept_` which columns it passes on."""

from typing import Self

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator

from analysis.errors import Declined
from analysis.volume import Array
from models.statistics.agreement import icc

LEAST_ICC = 0.8
MOST_MISSING = 0.2
CLIPPED_SHARE = 0.01
MOST_CORRELATION, SIGNIFICANCE = 0.8, 0.05
MOST_VIF = 5.0
BLOCK = 512
ROUND_OFF = 1e-6


class Filter(BaseEstimator):  # type: ignore[misc]
    kept_: Array

    def fit(self, x: Array, event: Array | None = None) -> Self:
        self.kept_ = np.flatnonzero(self._keep(x))
        return self

    def transform(self, x: Array) -> Array:
        return x[:, self.kept_]

    def _keep(self, x: Array) -> Array:
        raise NotImplementedError


class Reproducible(Filter):
    """Takes the features beside their repeats on second masks, which are NaN in rows that have none."""

    def __init__(self, least: float = LEAST_ICC) -> None:
        self.least = least

    def _keep(self, x: Array) -> Array:
        first, second = np.hsplit(x, 2)
        paired = np.isfinite(second).any(axis=1)
        keep = icc(np.stack([first[paired], second[paired]])) > self.least
        if not keep.any():
            raise Declined(f"no feature has an ICC above {self.least} between the two sets of masks")
        return keep


class Standardise(Filter):
    """Clip to the 1st and 99th percentile, since texture has long tails; z-score; fill gaps with the mean."""

    def _keep(self, x: Array) -> Array:
        present = np.isfinite(x).sum(axis=0)
        ordered, last = np.sort(x, axis=0), np.maximum(present - 1, 0)
        tail = np.rint(CLIPPED_SHARE * last).astype(int)
        low, high = (np.take_along_axis(ordered, rank[None], 0)[0] for rank in (tail, last - tail))
        keep = (present >= (1 - MOST_MISSING) * len(x)) & (high - low > 1e-9 * np.abs(high))
        if not keep.any():
            raise Declined(
                f"no feature varies and is known for at least {1 - MOST_MISSING:.0%} of the patients"
            )
        self.low_, self.high_ = low[keep], high[keep]
        clipped = np.clip(x[:, keep], self.low_, self.high_)
        self.mean_, self.scale_ = np.nanmean(clipped, axis=0), np.nanstd(clipped, axis=0)
        return np.asarray(keep)

    def transform(self, x: Array) -> Array:
        scaled = (np.clip(super().transform(x), self.low_, self.high_) - self.mean_) / self.scale_
        return np.where(np.isnan(scaled), 0, scaled)


class Uncorrelated(Filter):
    """In the table's order, drop each column that correlates strongly and significantly with a kept one.

    With no `significance`, the strength alone decides.
    """

    def __init__(self, most: float = MOST_CORRELATION, significance: float | None = SIGNIFICANCE) -> None:
        self.most = most
        self.significance = significance

    def _keep(self, x: Array) -> Array:
        unit = ((x - x.mean(axis=0)) / (x.std(axis=0) * np.sqrt(len(x)))).T.astype(np.float32)
        limit = self.most if self.significance is None else _limit(unit, self.most, self.significance)
        keep = np.zeros(len(unit), bool)
        for start in range(0, len(unit), BLOCK):
            block = unit[start : start + BLOCK]
            free = np.abs(block @ unit[keep].T).max(axis=1, initial=0) <= limit
            close = np.abs(block @ block.T) > limit
            for column in range(len(block)):
                if free[column]:
                    keep[start + column] = True
                    free &= ~close[column]
        return keep


def _limit(unit: Array, most: float, significance: float) -> float:
    """`most`, or more in a table so small that Holm's correction leaves such a correlation insignificant."""
    count, rows = unit.shape
    pairs = count * (count - 1) / 2

    def p_value(r: Array | float) -> Array:
        return np.asarray(2 * stats.beta.sf((1 + r) / 2, rows / 2 - 1, rows / 2 - 1))

    if p_value(most) * pairs < significance:
        return most
    blocks = (
        np.abs(np.triu(unit[start : start + BLOCK] @ unit[start:].T, 1)) for start in range(0, count, BLOCK)
    )
    strong = -np.sort(-np.concatenate([block[block > most] for block in blocks])).astype(float)
    failing = p_value(strong) * (pairs - np.arange(len(strong))) >= significance
    return float(strong[failing.argmax()]) + ROUND_OFF if failing.any() else most


class Independent(Filter):
    """Drop the column with the highest variance inflation factor until none is above `most`.

    With as many columns as rows every factor is infinite, so nothing is dropped.
    """

    def __init__(self, most: float = MOST_VIF) -> None:
        self.most = most

    def _keep(self, x: Array) -> Array:
        rows, count = x.shape
        keep = np.ones(count, bool)
        if not 1 < count < rows:
            return keep
        # The factors are the diagonal of the inverse correlation matrix, which is updated as columns go.
        inverse = np.linalg.inv(np.corrcoef(x.T) + 1e-8 * np.eye(count))
        while inverse.diagonal().max() > self.most:
            worst = inverse.diagonal().argmax()
            inverse -= np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])
            keep[worst] = False
        return keep
