"""Models whose answer is a probability."""

import math
from collections.abc import Mapping
from statistics import NormalDist

from pydantic import NonNegativeFloat

from analysis.plain import Plain
from models.predictors.terms import Share, Term, Validation


class Uncertainty(Plain):
    """The variance of the calibration line at log-odds z: `variance + growth * (z - surest) ** 2`."""

    surest: float
    variance: NonNegativeFloat
    growth: NonNegativeFloat


class Predictor(Plain):
    """A logistic model."""

    intercept: float
    terms: tuple[Term, ...]
    threshold: Share | None = None
    validation: Validation | None = None
    uncertainty: Uncertainty | None = None

    def log_odds(self, features: Mapping[str, float]) -> float:
        return self.intercept + sum(term.log_odds(features) for term in self.terms)

    def probability(self, features: Mapping[str, float]) -> float:
        return _probability(self.log_odds(features))

    def interval(self, features: Mapping[str, float]) -> tuple[float, float] | None:
        """The 95 % interval for the share of patients with this score who have the outcome."""
        if (line := self.uncertainty) is None:
            return None
        score = self.log_odds(features)
        margin = NormalDist().inv_cdf(0.975) * math.sqrt(
            line.variance + line.growth * (score - line.surest) ** 2
        )
        return _probability(score - margin), _probability(score + margin)


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
