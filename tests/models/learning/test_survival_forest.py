import numpy as np
import pytest

from analysis.errors import Declined
from models.learning import survival_forest
from models.learning.out_of_bag import OutOfBag
from models.learning.risk_groups import cut_offs
from models.learning.survival_forest import fit_forests, library_forest
from models.predictors.trees import Trees
from models.statistics.harrell import Pairs
from tests.support.survival import survival_table, survival_table_of


@pytest.fixture
def cohort(tmp_path, monkeypatch):
    monkeypatch.setattr(survival_forest, "TREES", 25)
    return survival_table_of(survival_table(tmp_path / "t.csv", 150, 8)).cohort


def test_the_stored_forest_scores_as_scikit_survival_does(cohort):
    cohort.features[::9, 0] = np.nan
    fitted = fit_forests(cohort, (), seed=4)
    forest = fitted.predictors["radiomics"]

    def scaled(values):
        return np.nan_to_num(
            [
                [(t.clipped(v) - t.mean) / t.scale for t, v in zip(forest.terms, row, strict=True)]
                for row in values
            ]
        )

    # With its curves, the library comes to the score by another way than the one that is stored.
    theirs = library_forest(scaled(cohort.features), cohort.days, cohort.event, 4)
    outcome = np.rec.fromarrays([cohort.event, cohort.days])
    theirs.set_params(low_memory=False).fit(scaled(cohort.features), outcome)
    values = np.vstack([cohort.features, np.random.default_rng(0).normal(0, 2, (50, 8))])
    rows = [{n: v for n, v in zip(cohort.names, row, strict=True) if v == v} for row in values]
    ours = [forest.rate(row, fitted.files.__getitem__).score for row in rows]
    np.testing.assert_allclose(ours, theirs.predict(scaled(values)), rtol=1e-10)


def test_walking_only_where_a_column_is_used_equals_scoring_everything_again(cohort):
    x = np.column_stack([cohort.features, np.zeros(len(cohort))]).astype(np.float32)
    forest = library_forest(x, cohort.days, cohort.event, 1)
    unseen = OutOfBag(Trees.of(forest), x, forest.estimators_samples_)
    outside = [~np.isin(np.arange(len(x)), sample) for sample in forest.estimators_samples_]

    def plainly(first_column):
        changed = np.column_stack([first_column, x[:, 1:]])
        return np.average([tree.predict(changed) for tree in forest.estimators_], 0, outside)

    others = np.array([x[::-1, 0], np.roll(x[:, 0], 1)])
    np.testing.assert_allclose(unseen.scores, plainly(x[:, 0]))
    np.testing.assert_allclose(unseen.scores_with(0, others), [plainly(one) for one in others])
    importance = unseen.importance(Pairs(cohort.days, cohort.event), 0).mean(axis=1)
    assert (importance.argmax(), importance[-1]) == (0, 0)


def test_a_clinical_input_outlasts_a_feature_that_repeats_it(cohort):
    cohort.features[:, 5] = 3 * cohort.clinical("albumin")
    names = {term.feature for term in fit_forests(cohort, ["albumin"], 0).predictors["integrated"].terms}
    assert names == {"albumin", *cohort.names} - {cohort.names[5]}


def test_cut_offs_find_the_steps_in_the_hazard():
    score = np.arange(150.0)
    days = np.random.default_rng(0).uniform(1, 2, 150) * np.repeat([100, 10, 1], [40, 60, 50])
    assert cut_offs(days, days < 190, score) == pytest.approx((39.5, 99.5), abs=3)


def test_every_group_has_25_even_where_the_best_split_leaves_no_room():
    score = np.arange(80.0)
    cuts = cut_offs(np.repeat([100.0, 1], 40), np.ones(80, bool), score)
    assert np.bincount(np.digitize(score, cuts)).min() >= 25
    with pytest.raises(Declined, match="three risk groups of at least 25 cannot be made"):
        cut_offs(score + 1, np.ones(80, bool), score // 40)


def test_many_times_fall_into_few_periods_in_their_order():
    days = np.arange(1.0, 3001)
    periods = survival_forest.periods_of(days, days % 2 == 0)
    assert (np.diff(periods).min(), np.bincount(periods)[2:].tolist()) == (0, [20] * 149 + [19])
