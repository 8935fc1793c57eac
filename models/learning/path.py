"""Choosing the penalty by cross-validation, as R's cv.glmnet does at lambda.min."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold

from analysis.volume import Array
from models.learning.lasso import Lassos

STEPS = 100
# The far end of a path costs the most and overfits, so it is left once the deviance has clearly turned.
TURNED_BY, TURNED_FOR = 1.05, 10


@dataclass(frozen=True)
class PenaltyPath:
    """One entry for each penalty that was tried, from the largest."""

    penalties: Array
    deviance: Array
    deviance_error: Array
    coefficients: Array
    intercepts: Array

    @property
    def best(self) -> int:
        return int(self.deviance.argmin())


def stratified_folds(strata: Array, count: int, seed: int) -> Array:
    """Each row's fold. There are fewer than `count` folds if the largest stratum is smaller than that."""
    count = min(count, int(np.unique(strata, return_counts=True)[1].max()))
    folds = np.empty(len(strata), int)
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    for fold, (_, held_out) in enumerate(splitter.split(strata, strata)):
        folds[held_out] = fold
    return folds


def cross_validate_path(x: Array, event: Array, weights: Array, folds: Array) -> PenaltyPath:
    held_out = folds == np.arange(folds.max() + 1)[:, None]
    lassos = Lassos(x, event, np.vstack([weights, weights * ~held_out]))
    smallest_share = 0.01 if len(x) < x.shape[1] else 1e-4
    penalties = max(lassos.empty_from[0], 1e-12) * np.geomspace(1 + 1e-9, smallest_share, STEPS)
    shares = held_out @ weights / weights.sum()
    rows = []
    for penalty in penalties:
        lassos.solve(penalty)
        score = lassos.scores[1 + folds, np.arange(len(x))]
        losses = 2 * np.logaddexp(0, np.where(event, -score, score))
        by_fold = held_out @ (weights * losses) / (held_out @ weights)
        mean = shares @ by_fold
        error = np.sqrt(shares @ (by_fold - mean) ** 2 / (len(shares) - 1))
        rows.append((penalty, mean, error, lassos.coefficients[0].copy(), lassos.intercepts[0]))
        best = min(range(len(rows)), key=lambda step: rows[step][1])
        if mean > TURNED_BY * rows[best][1] and len(rows) - best > TURNED_FOR:
            break
    return PenaltyPath(*map(np.array, zip(*rows, strict=True)))
