"""Whether probabilities mean what they say."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from analysis.volume import Array
from models.statistics.estimate import Estimate


def log_odds(probability: Array) -> Array:
    return np.asarray(logit(np.clip(probability, 1e-12, 1 - 1e-12)))


def calibration_slope(event: Array, probability: Array, weights: Array) -> Estimate | None:
    """Ideally 1; less means overconfident. None where the scores are all equal or separate the groups."""
    score = log_odds(probability)
    if score[event].min() >= score[~event].max() or score[event].max() <= score[~event].min():
        return None
    return _last_coefficient(event, np.column_stack([np.ones(len(score)), score]), weights, None)


def calibration_intercept(event: Array, probability: Array, weights: Array) -> Estimate:
    """Ideally 0; more means that the risks are too low on average."""
    return _last_coefficient(event, np.ones((len(event), 1)), weights, log_odds(probability))


def calibration_curve(event: Array, probability: Array, weights: Array) -> tuple[Array, Array]:
    """Predicted and observed risk over the middle 95 % of patients, by logistic regression on a spline."""
    score = log_odds(probability)
    low, high = np.percentile(score, [2.5, 97.5])
    if high - low < 1e-6:
        return np.empty(0), np.empty(0)
    spline = SplineTransformer(knots=np.linspace(low, high, 3)[:, None], degree=2, extrapolation="linear")
    # The faint penalty only keeps the fit finite where a stretch of scores has no events.
    curve = make_pipeline(spline, LogisticRegression(C=100, max_iter=1000))
    curve.fit(score[:, None], event, logisticregression__sample_weight=weights)
    grid = np.linspace(low, high, 50)
    return expit(grid), curve.predict_proba(grid[:, None])[:, 1]


def _last_coefficient(event: Array, design: Array, weights: Array, offset: Array | None) -> Estimate:
    with warnings.catch_warnings(action="ignore"):
        fit = GLM(event.astype(float), design, Binomial(), offset=offset, var_weights=weights).fit()
    # Weights stand in for censored patients and add no information, so the variance is scaled back.
    return Estimate(float(fit.params[-1]), float(fit.bse[-1] ** 2 * (weights @ weights) / weights.sum()))


@dataclass(frozen=True)
class RiskGroups:
    """Patients in groups of rising risk: each group's size, and its predicted and observed share of events."""

    size: Array
    predicted: Array
    observed: Array

    @classmethod
    def of(cls, event: Array, probability: Array, weights: Array, count: int) -> "RiskGroups":
        cuts = np.quantile(probability, np.linspace(0, 1, count + 1)[1:-1])
        _, group = np.unique(np.searchsorted(cuts, probability), return_inverse=True)
        total = np.bincount(group, weights)
        predicted, observed = (
            np.bincount(group, weights * values) / total for values in (probability, event)
        )
        return cls(total**2 / np.bincount(group, weights**2), predicted, observed)

    def hosmer_lemeshow(self, *, fitted_here: bool) -> tuple[float, float]:
        """Chi-squared and p. Two degrees of freedom go where the model was fitted to these patients."""
        spread = np.maximum(self.predicted * (1 - self.predicted), 1e-12)
        statistic = float((self.size * (self.observed - self.predicted) ** 2 / spread).sum())
        return statistic, float(stats.chi2.sf(statistic, max(len(self.size) - 2 * fitted_here, 1)))
