"""The logistic LASSO along a path of penalties, with the objective of R's glmnet.

scikit-learn's solvers either penalise the intercept or are far too slow for the tens of thousands of fits
in a nested validation. Here the folds or bootstrap samples are rows of weights over one matrix.
"""

import numpy as np
from scipy.special import expit, logit

from analysis.jit import summing_kernel
from analysis.volume import Array

TOLERANCE = 1e-7
MOST_NEWTON_STEPS = 50
MOST_SWEEPS = 1000


class Lassos:
    """One fit for each row of `weights`.

    Each fit penalises its coefficients as if it had standardised the columns under its own weights.
    """

    def __init__(self, x: Array, event: Array, weights: Array) -> None:
        self._columns = np.ascontiguousarray(x.T, float)
        self._event = event.astype(float)
        self._weights = np.ascontiguousarray(weights / weights.sum(axis=1, keepdims=True))
        variance = self._weights @ x**2 - (self._weights @ x) ** 2
        self._varies = variance > 1e-10
        self._spread = np.sqrt(np.where(self._varies, variance, 1))
        self.coefficients = np.zeros((len(weights), x.shape[1]))
        self.intercepts = logit(np.clip(self._weights @ self._event, 1e-6, 1 - 1e-6))
        self.scores = np.repeat(self.intercepts[:, None], len(x), axis=1)
        self._pull = self._pulls()
        # For each fit, the least penalty at which all its coefficients are zero.
        self.empty_from = self._pull.max(axis=1, initial=0)
        self._penalty = float(self.empty_from.max())

    def solve(self, penalty: float) -> None:
        """Move all fits to a penalty below the last. Small steps are the quickest way down."""
        # Tibshirani's strong rule guesses which columns can matter; the loop adds any that it missed.
        active = (self.coefficients != 0) | (self._pull > max(2 * penalty - self._penalty, penalty / 2))
        unsolved = np.ones(len(active), bool)
        while unsolved.any():
            for fit in np.flatnonzero(unsolved):
                chosen = np.flatnonzero(active[fit])
                self.intercepts[fit] = _descend(
                    (self._columns, self._event, self._weights[fit]),
                    (chosen, penalty * self._spread[fit, chosen]),
                    self.coefficients[fit],
                    self.intercepts[fit],
                    self.scores[fit],
                )
            self._pull = self._pulls()
            missed = ~active & (self._pull > penalty)
            active |= missed
            unsolved = missed.any(axis=1)
        self._penalty = penalty

    def _pulls(self) -> Array:
        """For each fit and column, the penalty below which a zero coefficient would move."""
        gradient = (self._weights * (self._event - expit(self.scores))) @ self._columns.T
        return np.asarray(np.abs(gradient) * self._varies / self._spread)


@summing_kernel
def _descend(
    data: tuple[Array, Array, Array],
    problem: tuple[Array, Array],
    coefficients: Array,
    intercept: float,
    scores: Array,
) -> float:
    """Newton steps, each solved by coordinate descent. Updates `coefficients` and `scores` in place."""
    columns, event, weights = data
    chosen, penalties = problem
    rows = len(event)
    stiffness, residual, curvature = np.empty(rows), np.empty(rows), np.empty(len(chosen))
    for _ in range(MOST_NEWTON_STEPS):
        total = 0.0
        for i in range(rows):
            probability = 1 / (1 + np.exp(-scores[i]))
            stiffness[i] = weights[i] * max(probability * (1 - probability), 1e-5)
            residual[i] = weights[i] * (event[i] - probability)
            total += stiffness[i]
        for k in range(len(chosen)):
            column, square = columns[chosen[k]], 0.0
            for i in range(rows):
                square += stiffness[i] * column[i] * column[i]
            curvature[k] = square

        sweeps, everything = 0, True
        while sweeps < MOST_SWEEPS:
            sweeps += 1
            shift = 0.0
            for i in range(rows):
                shift += residual[i]
            shift /= total
            intercept += shift
            for i in range(rows):
                residual[i] -= shift * stiffness[i]
            largest = total * shift * shift
            for k in range(len(chosen)):
                old = coefficients[chosen[k]]
                if old == 0 and not everything:
                    continue
                column, pull = columns[chosen[k]], 0.0
                for i in range(rows):
                    pull += column[i] * residual[i]
                pull += curvature[k] * old
                new = max(abs(pull) - penalties[k], 0.0) / curvature[k]
                new = new if pull > 0 else -new
                if new != old:
                    coefficients[chosen[k]], change = new, new - old
                    for i in range(rows):
                        residual[i] -= change * stiffness[i] * column[i]
                    largest = max(largest, curvature[k] * change * change)
            # Settle the non-zero coefficients before looking at the rest again.
            if largest < TOLERANCE and everything:
                break
            everything = largest < TOLERANCE

        for i in range(rows):
            scores[i] = intercept
        for k in range(len(chosen)):
            column, coefficient = columns[chosen[k]], coefficients[chosen[k]]
            if coefficient != 0:
                for i in range(rows):
                    scores[i] += coefficient * column[i]
        if sweeps == 1:
            break
    return intercept
