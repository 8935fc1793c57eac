"""Against R's survival, on times and scores with many ties."""

import numpy as np
import pytest
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

from models.statistics.harrell import Pairs
from models.statistics.hazards import log_hazard_ratios, log_rank_p, log_rank_scan
from models.statistics.kaplan_meier import Curve
from models.statistics.timed_roc import auc_at
from tests.support import outside

SCRIPT = """
library(survival)
d <- read.csv(commandArgs(TRUE)[1], header = FALSE, col.names = c("days", "died", "score", "other", "group"))
y <- Surv(d$days, d$died)
say <- function(name, ...) cat(name, format(c(...), digits = 15), "\\n")
a <- coxph(y ~ score, d); both <- concordance(a, coxph(y ~ other, d))
say("c", both$concordance[1], both$var[1, 1])
say("difference", -diff(both$concordance), c(1, -1) %*% both$var %*% c(1, -1))
say("log_rank", pchisq(survdiff(y ~ group, d)$chisq, 2, lower.tail = FALSE))
say("scan", sapply(c(10, 60, 100), function(k) survdiff(y ~ I(seq_along(days) > k), d)$chisq))
cox <- coxph(y ~ score + factor(group), d)
say("cox", coef(cox), diag(vcov(cox)))
say("strong", coef(coxph(Surv(ifelse(seq_along(days) > 110, days / 9, days), died) ~ I(seq_along(days) > 110), d)))
curve <- survfit(y ~ 1, conf.type = "log-log"); at <- summary(curve, times = c(1, 4, 7.5, 15))
say("curve", at$surv, at$lower, at$upper)
say("median", unlist(quantile(curve, 0.5)))
say("flat_median", quantile(survfit(Surv(c(1, 2, 5, 9), c(1, 1, 1, 0)) ~ 1), 0.5)$quantile)
"""
random = np.random.default_rng(3)
SCORE = np.sort(random.integers(0, 9, 120)).astype(float)
OTHER, GROUP = SCORE + random.integers(-4, 5, 120), SCORE // 3
DAYS, DIED = np.ceil(random.exponential(20 * np.exp(-SCORE / 5))), random.uniform(size=120) < 0.7


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    np.savetxt(folder / "data.csv", np.column_stack([DAYS, DIED, SCORE, OTHER, GROUP]), delimiter=",")
    (folder / "run.R").write_text(SCRIPT)
    lines = outside.run("Rscript", folder / "run.R", folder / "data.csv", check=True).splitlines()
    return {name: pytest.approx(list(map(float, rest)), rel=1e-6) for name, *rest in map(str.split, lines)}


def test_the_c_index_and_a_paired_difference_with_their_variances(r):
    pairs = Pairs(DAYS, DIED)
    c, difference = pairs.estimate(SCORE), pairs.difference(SCORE, OTHER)
    assert [c.value, c.variance] == r["c"]
    assert [difference.value, difference.variance] == r["difference"]


def test_log_rank_for_three_groups_and_for_every_split(r):
    assert [log_rank_p(DAYS, DIED, GROUP)] == r["log_rank"]
    z = log_rank_scan(DAYS, DIED)[[10, 60, 100]]
    assert (z * abs(z)).tolist() == r["scan"]


def test_cox_hazard_ratios(r):
    found = log_hazard_ratios(DAYS, DIED, np.column_stack([SCORE, GROUP == 1, GROUP == 2]))
    assert [one.value for one in found] + [one.variance for one in found] == r["cox"]


def test_a_large_hazard_ratio_of_a_small_group(r):
    few = np.arange(120) >= 110
    (found,) = log_hazard_ratios(np.where(few, DAYS / 9, DAYS), DIED, few[:, None])
    assert [found.value] == r["strong"]


def test_kaplan_meier_with_its_band_and_median(r):
    curve = Curve.of(DAYS, DIED)
    assert np.column_stack([curve.at(day) for day in (1, 4, 7.5, 15)]).ravel().tolist() == r["curve"]
    assert curve.median() == r["median"]
    assert Curve.of(np.array([1.0, 2, 5, 9]), np.arange(4) < 3).median()[:1] == r["flat_median"]


def test_the_time_dependent_auc_is_scikit_survivals():
    days = DAYS + np.linspace(0, 0.5, len(DAYS))
    outcome = Surv.from_arrays(DIED, days)
    theirs, _ = cumulative_dynamic_auc(outcome, outcome, SCORE, [3, 10])
    assert [auc_at(day, days, DIED, SCORE).value for day in (3, 10)] == pytest.approx(theirs)
    assert auc_at(days.max(), days, DIED, SCORE) is None


def test_what_the_data_cannot_settle_is_none():
    days, later = np.arange(1.0, 21), np.arange(20) >= 10
    assert log_hazard_ratios(days, ~later, later[:, None]) is None
    assert log_rank_p(days, later, later) is None
    assert log_rank_p(days, later, np.zeros(20)) is None
    assert Curve.of(days, days == 1).median()[0] is None


def test_a_comparison_with_an_empty_risk_group_has_no_hazard_ratio():
    assert log_hazard_ratios(DAYS, DIED, np.zeros((len(DAYS), 1))) is None
    assert log_hazard_ratios(DAYS, DIED, np.ones((len(DAYS), 1))) is None
