from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import add_constant
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from models.learning import filters
from models.learning.filters import Independent, Reproducible, Standardise, Uncorrelated
from models.learning.learners import StableLasso, as_predictor, new_pipeline
from models.learning.options import Learner
from tests.support.cohorts import simulate


@given(st.integers(0, 999), st.sampled_from([8, 14, 60]))
@pytest.mark.slow
def test_correlation_pruning_is_pearson_with_holm_in_the_tables_order(seed, rows):
    x, _, _ = simulate(rows, 17, seed)
    pairs = list(combinations(range(17), 2))
    tests = stats.pearsonr(*(x[:, list(side)] for side in zip(*pairs, strict=True)))
    significant = multipletests(tests.pvalue, method="holm")[0] & (np.abs(tests.statistic) > 0.8)
    strong, kept = {pair for pair, flag in zip(pairs, significant, strict=True) if flag}, []
    for column in range(17):
        kept += [column] * all((earlier, column) not in strong for earlier in kept)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(filters, "BLOCK", 5)
        assert Uncorrelated().fit(x).kept_.tolist() == kept


def test_vif_pruning_is_statsmodels_one_at_a_time():
    x, kept = simulate(50, 24, 0)[0], list(range(24))
    while (
        max(factors := [variance_inflation_factor(add_constant(x[:, kept]), i + 1) for i in range(len(kept))])
        > 5
    ):
        del kept[np.argmax(factors)]
    assert Independent().fit(x).kept_.tolist() == kept != list(range(24))
    assert len(Independent().fit(x[:24]).kept_) == 24


def test_only_features_that_survive_a_second_mask_pass():
    random = np.random.default_rng(0)
    first = random.normal(size=(60, 3))
    second = first + random.normal(size=(60, 3)) * [0.1, 2, 0.2]
    second[20:] = np.nan
    assert Reproducible().fit(np.hstack([first, second])).kept_.tolist() == [0, 2]


def test_standardising_drops_the_useless_and_tames_the_extreme():
    x = np.random.default_rng(0).normal(size=(200, 4))
    x[:, 1], x[:41, 2], x[:40, 3], x[0, 0] = 7, np.nan, np.nan, 1e6
    step = Standardise().fit(x)
    scaled = step.transform(x)
    assert step.kept_.tolist() == [0, 3]
    assert (scaled[:, 0].std(), scaled[0, 0] < 3, scaled[:40, 1].any()) == (pytest.approx(1), True, False)


def test_the_papers_selection_keeps_stable_strong_features_and_flags_its_fallback():
    random, event = np.random.default_rng(0), np.arange(400) < 120
    x = random.normal(size=(400, 30)) + np.outer(event, [1.2, -0.9, 0.3, *[0] * 27])
    model = StableLasso().fit(x, event, np.ones(400))
    assert (np.flatnonzero(model.coef_).tolist(), model.fell_back_) == ([0, 1], False)
    assert (1 / (1 + np.exp(-model.decision_function(x)))).mean() == pytest.approx(
        0.3, abs=1e-3
    )  # no class weights
    assert StableLasso().fit(x[:, 3:], event, np.ones(400)).fell_back_


@pytest.mark.parametrize("learner", [Learner.PAPER, Learner.PENALISED])
def test_the_stored_model_scores_as_its_pipeline_does(learner):
    x, _, event = simulate(200, 40, 3)
    x[:, 0], x[::9, 5] = 1, np.nan
    x = np.hstack([x, x + np.resize([0, 0, 0, 5], 40)])
    pipeline = new_pipeline(learner, 0, with_repeats=True).fit(
        x[:150], event[:150], learner__sample_weight=np.ones(150)
    )
    names = [f"f{column}" for column in range(40)]
    predictor, new = as_predictor(pipeline, names), 2 * x[150:]
    ours = [predictor.log_odds({n: v for n, v in zip(names, row, strict=False) if v == v}) for row in new]
    assert predictor.terms
    np.testing.assert_allclose(ours, pipeline.decision_function(new))
