"""Fitting an intercept and a slope to a model's log-odds, on patients that it has not seen."""

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

from analysis.volume import Array
from models.predictors.logistic import Predictor, Uncertainty
from models.statistics.roc import youden_threshold

# A normal prior about 1 steadies the slope where events are few, and keeps it finite if the groups separate.
SLOPE_PRIOR_SD = 0.5
# A slope below zero would turn the model's order round on the strength of noise.
LEAST_SLOPE = 0.05


def recalibrated(predictor: Predictor, scores: Array, event: Array, weights: Array) -> Predictor:
    """`scores` are log-odds from `predictor`, or from the same recipe fitted without each patient.

    A model that has a threshold goes on flagging the same patients; one without gets Youden's.
    """
    design = np.column_stack([np.ones(len(scores)), scores])
    weights = weights * weights.sum() / (weights @ weights)  # to the information that they really hold
    precision = np.array([0, SLOPE_PRIOR_SD**-2])

    def loss(line: Array) -> tuple[float, Array]:
        fitted, away = design @ line, line - [0, 1]
        deviance = weights @ np.logaddexp(0, np.where(event, -fitted, fitted))
        return deviance + precision @ away**2 / 2, (
            weights * (expit(fitted) - event)
        ) @ design + precision * away

    line = optimize.minimize(loss, [0, 1], jac=True, bounds=[(None, None), (LEAST_SLOPE, None)], tol=1e-12).x
    shift, slope = line.tolist()
    probability = expit(design @ line)
    covariance = np.linalg.inv(
        design.T * (weights * probability * (1 - probability)) @ design + np.diag(precision)
    )
    surest = -covariance[0, 1] / covariance[1, 1]
    if predictor.threshold is None:
        threshold = youden_threshold(event, probability, weights)
    else:
        threshold = float(expit(shift + slope * logit(predictor.threshold)))
    return Predictor(
        intercept=shift + slope * predictor.intercept,
        terms=tuple(term.times(slope) for term in predictor.terms),
        threshold=threshold,
        uncertainty=Uncertainty(
            surest=shift + slope * surest,
            variance=covariance[0, 0] + surest * covariance[0, 1],
            growth=covariance[1, 1] / slope**2,
        ),
    )
