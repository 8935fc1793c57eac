"""Comparing one characteristic between two groups of patients."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats

from analysis.volume import Array

NORMAL_ABOVE_P = 0.05
LEAST_EXPECTED = 5


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    test: str
    p: float | None


def compare_numbers(first: Array, second: Array) -> Comparison:
    """Welch's t if Shapiro-Wilk doubts neither group's normality, else Mann-Whitney."""
    groups = [values[np.isfinite(values)] for values in (first, second)]
    testable = min(map(len, groups)) >= 3 and np.ptp(np.concatenate(groups)) > 0
    with warnings.catch_warnings(action="ignore"):
        if testable and all(np.ptp(g) > 0 and stats.shapiro(g).pvalue > NORMAL_ABOVE_P for g in groups):
            one, other = (f"{g.mean():.1f} ± {g.std(ddof=1):.1f}" for g in groups)
            return Comparison(one, other, "t", float(stats.ttest_ind(*groups, equal_var=False).pvalue))
    one, other = (
        "{1:.1f} ({0:.1f} to {2:.1f})".format(*np.percentile(g, [25, 50, 75])) if len(g) else ""
        for g in groups
    )
    if not testable:
        return Comparison(one, other, "", None)
    return Comparison(one, other, "Mann-Whitney", float(stats.mannwhitneyu(*groups).pvalue))


def compare_shares(first: Array, second: Array) -> Comparison:
    """For 1, 0 and NaN. Chi-squared, or Fisher's test where a cell expects fewer than five."""
    table = np.array([[(values == 1).sum(), (values == 0).sum()] for values in (first, second)])
    one, other = (f"{yes} of {yes + no} ({yes / (yes + no):.0%})" if yes + no else "" for yes, no in table)
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return Comparison(one, other, "", None)
    if stats.contingency.expected_freq(table).min() < LEAST_EXPECTED:
        return Comparison(one, other, "Fisher", float(stats.fisher_exact(table).pvalue))
    return Comparison(one, other, "χ²", float(stats.chi2_contingency(table).pvalue))
