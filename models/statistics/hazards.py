"""Comparing the rate of death between patients: log-rank tests and Cox's model."""

import warnings

import numpy as np
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from analysis.volume import Array
from models.statistics.estimate import Estimate

# A logarithm this uncertain belongs to a hazard ratio that ran off to zero or infinity.
MOST_ERROR = 20


def log_rank_p(days: Array, died: Array, group: Array) -> float | None:
    """For two groups or more. None where some group has nobody at risk at any death."""
    groups = np.unique(group)
    if len(groups) < 2 or not died.any() or min(days[group == g].max() for g in groups) < days[died].min():
        return None
    try:
        return float(survdiff(days, died, group)[1])
    except np.linalg.LinAlgError:
        return None


def log_rank_scan(days: Array, died: Array) -> Array:
    """For each k, the log-rank z of the rows from k on against those before: positive if they die sooner."""
    times, deaths = np.unique(days[died], return_counts=True)
    at_risk = np.cumsum((days[:, None] >= times)[::-1], axis=0)[::-1]
    everyone = at_risk[0]
    share = at_risk / everyone
    excess = np.cumsum(died[::-1])[::-1] - share @ deaths
    variance = (share * (1 - share)) @ (deaths * (everyone - deaths) / np.maximum(everyone - 1, 1))
    return np.asarray(excess / np.sqrt(np.where(variance > 0, variance, np.inf)))


def log_hazard_ratios(days: Array, died: Array, columns: Array) -> list[Estimate] | None:
    """One for each column, with Efron's rule for ties. None where the data do not settle them."""
    if not died.any():
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            # The default, Newton's method with full steps, overshoots a large ratio and never returns.
            fit = PHReg(days, columns.astype(float), died, ties="efron").fit(method="bfgs", gtol=1e-8)
        except ValueError:  # how statsmodels says that the likelihood is flat
            return None
        if not (fit.bse < MOST_ERROR).all():
            return None
    return [Estimate(float(b), float(error**2)) for b, error in zip(fit.params, fit.bse, strict=True)]
