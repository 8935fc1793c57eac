from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from models.statistics.ordinal import against_no_information, kendall_taus, obuchowski, obuchowski_difference
from models.statistics.roc import auc, auc_difference


def sample(seed, patients=60, levels=(0, 1, 3, 4)):
    """Unequal stages with one absent, and scores with ties."""
    random = np.random.default_rng(seed)
    stage = random.choice(levels, patients, p=np.arange(1, len(levels) + 1) / sum(range(len(levels) + 1)))
    return stage, (stage[:, None] + random.normal(0, 2, (patients, 3))).round()


def test_the_obuchowski_index_is_the_weighted_mean_of_all_pairwise_aucs():
    stage, scores = sample(0)
    groups = [scores[stage == level, 0] for level in np.unique(stage)]
    pairs = list(combinations(groups, 2))
    areas = [np.mean([(b > a) + (b == a) / 2 for a in low for b in high]) for low, high in pairs]
    expected = np.average(areas, weights=[len(low) * len(high) for low, high in pairs])
    assert obuchowski(stage, scores[:, 0]).value == pytest.approx(expected)


def test_with_two_stages_it_is_delongs_auc():
    stage, scores = sample(1, levels=(0, 1))
    first, second, _ = scores.T
    for ours, theirs in (
        (obuchowski(stage, first), auc(stage == 1, first, np.ones(60))),
        (obuchowski_difference(stage, first, second), auc_difference(stage == 1, first, second, np.ones(60))),
    ):
        assert (ours.value, ours.variance) == pytest.approx((theirs.value, theirs.variance))


def test_its_variance_is_that_between_samples():
    stage, random = np.repeat(range(5), [10, 15, 10, 15, 30]), np.random.default_rng(2)
    found = [obuchowski(stage, stage + random.normal(0, 2, 80)) for _ in range(600)]
    assert np.mean([f.variance for f in found]) == pytest.approx(np.var([f.value for f in found]), rel=0.15)


def test_kendalls_tau_is_scipys():
    stage, scores = sample(3)
    assert kendall_taus(scores, stage) == pytest.approx(
        [stats.kendalltau(c, stage).statistic for c in scores.T]
    )


def test_accuracy_is_tested_against_the_commonest_class():
    truth = np.array([0, 1, 1, 2])
    assert against_no_information(truth, truth) == pytest.approx((1, 0.5, 0.5**4))


def test_one_patient_of_each_stage_gives_no_certainty():
    assert obuchowski(np.arange(5), np.array([0.0, 2, 1, 4, 3])).low < 0.5
