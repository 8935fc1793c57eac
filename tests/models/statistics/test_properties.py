import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import CumIncidenceRight

from models.statistics.agreement import icc
from models.statistics.baseline import compare_numbers, compare_shares
from models.statistics.benefit import idi, net_benefit
from models.statistics.calibration import calibration_intercept, calibration_slope
from models.statistics.censoring import censoring_weights
from models.statistics.roc import auc, youden_threshold

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_the_weighted_auc_with_ties_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    event, score, weights = np.arange(40) < 15, random.integers(0, 6, 40), random.uniform(0.5, 3, 40)
    assert auc(event, score, weights).value == pytest.approx(
        roc_auc_score(event, score, sample_weight=weights)
    )


def test_the_weighted_aucs_interval_covers_the_truth():
    random, event = np.random.default_rng(0), np.arange(200) < 70
    areas = [auc(event, random.normal(size=200) + event, random.uniform(1, 3, 200)) for _ in range(600)]
    assert 0.92 < np.mean([area.low < 0.7602 < area.high for area in areas]) < 0.975  # the truth is Φ(1/√2)


@given(SEEDS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # from the reference's variance
def test_weighted_events_give_the_aalen_johansen_incidence(seed):
    random = np.random.default_rng(seed)
    days, status = random.integers(1, 25, 80) * 30.0, random.choice(3, 80)  # 0 lost, 1 event, 2 death
    days[:20], status[:20] = 730, 2
    reference = CumIncidenceRight(days, status).cinc[0][-1]
    assert np.average(status == 1, weights=censoring_weights(days, status == 0)) == pytest.approx(reference)


def test_calibration_finds_a_known_slope_and_shift():
    random = np.random.default_rng(0)
    truth, ones = random.normal(size=40_000), np.ones(40_000)
    event = random.uniform(size=40_000) < expit(truth)
    assert calibration_slope(event, expit(2 * truth), ones).value == pytest.approx(0.5, abs=0.02)
    assert calibration_intercept(event, expit(truth - 1), ones).value == pytest.approx(1, abs=0.04)
    assert calibration_slope(event, 0.1 + 0.8 * event, ones) is None


def test_small_examples_by_hand():
    event, risk, ones = (
        np.array([0, 0, 1, 0, 1, 1], bool),
        np.array([0.1, 0.2, 0.4, 0.5, 0.6, 0.9]),
        np.ones(6),
    )
    assert youden_threshold(event, risk, np.array([1, 1, 2, 1, 1, 1])) == pytest.approx(0.3)
    assert net_benefit(event, risk, ones, np.array([0.25])) == pytest.approx(3 / 6 - 1 / 6 / 3)
    assert idi(event, risk, np.full(6, 0.5), ones).value == pytest.approx(1.9 / 3 - 0.8 / 3)


def test_icc_counts_a_constant_offset_against_agreement_and_skips_gaps():
    first = np.array([[1.0, 1, 1], [2, 2, 2], [3, 3, 3], [4, 4, 4], [9, 9, 9]])
    second = first + np.array([0, 10, 0])
    second[4, 2] = np.nan
    assert icc(np.stack([first, second])) == pytest.approx([1, 19.4 / (19.4 + 100), 1])


def test_the_baseline_table_picks_its_tests():
    normal = np.random.default_rng(0).normal(size=(2, 80))
    assert (compare_numbers(*normal).test, compare_numbers(*np.exp(2 * normal)).test) == ("t", "Mann-Whitney")
    assert compare_shares(*(normal > 0) * 1.0).test == "χ²"
    rare = compare_shares(np.array([1, 1, 1, 0, np.nan]), np.array([0.0, 0, 0, 1]))
    assert (rare.test, rare.first, rare.p) == ("Fisher", "3 of 4 (75%)", pytest.approx(34 / 70))
