"""Binning, ranking and growing, and the plain data that they end in."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from models.cohort.headings import ColumnNames
from models.cohort.table import read_table
from models.domain import Conditions, far_from_training
from models.drift import _shift
from models.feature_names import in_words
from models.learning.binning import Binned
from models.learning.growth import fit_grown
from models.learning.learners import as_predictor, inputs
from models.learning.options import Options
from models.learning.split import by_date
from models.predictors.logistic import Predictor
from models.recipes.pancreatitis import PANCREATITIS
from models.report import tables
from models.report.nomogram import nomogram
from tests.support.pancreatitis import pancreatitis_table


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """With gaps, ties, and a first feature that second masks do not reproduce."""
    path = pancreatitis_table(tmp_path_factory.mktemp("table") / "t.csv", 400, 40)
    cohort, random = read_table(path, PANCREATITIS, ColumnNames()).cohort, np.random.default_rng(1)
    cohort.features[:, ::2] = cohort.features[:, ::2].round()
    repeats = cohort.features.copy()
    repeats[:, 0], repeats[30:] = random.normal(size=400), np.nan
    cohort.features[30:][random.uniform(size=(370, 40)) < 0.03] = np.nan
    return replace(cohort, repeats=repeats)


@pytest.fixture(scope="module")
def grown(cohort):
    return fit_grown(cohort.take(np.arange(200)), Options())


@pytest.fixture(scope="module")
def predictor(grown):
    return grown.predictors["radiomics"]


def test_the_bins_are_those_of_pandas():
    x = np.random.default_rng(0).lognormal(size=(47, 1))  # too few for any to be clipped
    numbers = np.column_stack([cut(x[:, 0], 10, labels=False) for cut in (pd.cut, pd.qcut)])
    expected = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    np.testing.assert_allclose(Binned().fit(x).transform(x), expected)


def test_the_saved_model_scores_as_the_fitted_pipeline(cohort, grown, predictor):
    fitted = grown.pipeline.decision_function(inputs(cohort))
    np.testing.assert_allclose(
        cohort.probabilities(as_predictor(grown.pipeline, cohort.names)), expit(fitted)
    )
    saved = Predictor.model_validate_json(predictor.to_json())
    calibrated = [saved.log_odds(row) for row in cohort.rows(saved.terms)]
    assert np.corrcoef(fitted, calibrated)[0, 1] == pytest.approx(1, abs=1e-12)
    features = {term.feature for term in saved.terms}
    assert len(features) == len(saved.terms) == grown.size > 1
    assert 0 not in grown.pipeline["reproducible"].kept_


def test_growing_stops_where_ten_more_features_gain_nothing(grown):
    assert len(grown.areas) == grown.size + 10
    assert grown.areas[0] < grown.areas[grown.size - 1] >= max(grown.areas) - 0.005


def test_the_printed_bins_and_points_give_the_models_probability(cohort, predictor):
    edges = {name: np.array(cells, float) for name, _, *cells in tables.bins(predictor).rows}
    grid = nomogram(predictor)[1]
    points = {name: np.array(cells, float) for name, *cells in grid.rows}
    base, per_point, threshold = map(float, re.findall(r"-?\d+\.\d+", grid.caption))
    complete = [
        row for row in cohort.take(np.arange(200, 400)).rows(predictor.terms) if len(row) == len(points)
    ]
    assert len(complete) > 100
    rounding = 0.05 * len(points) * per_point + 1e-3
    for row in complete:
        total = sum(points[in_words(f)][(value > edges[in_words(f)]).sum()] for f, value in row.items())
        assert base + per_point * total == pytest.approx(logit(predictor.probability(row)), abs=rounding)
    assert expit(base + per_point * threshold) == pytest.approx(predictor.threshold, abs=0.001)


def test_distance_and_drift_are_judged_on_values_and_not_on_bins(cohort, predictor):
    terms, rows = predictor.terms, cohort.take(np.arange(200, 400)).rows(predictor.terms)
    assert np.mean([bool(far_from_training(terms, None, row, Conditions())) for row in rows]) < 0.02
    high, absurd = ({term.feature: term.high + more for term in terms} for more in (0.01, 100))
    assert predictor.probability(high) == predictor.probability(absurd)
    assert not far_from_training(terms, None, high, Conditions())
    assert far_from_training(terms, None, absurd, Conditions())
    for term in terms:
        assert not _shift(term, rows).notable
        assert _shift(term, [{term.feature: term.mean + term.scale}] * 30).deviations == pytest.approx(1)


def dated(cohort, dates):
    return replace(
        cohort, patients=[replace(p, study_date=d) for p, d in zip(cohort.patients, dates, strict=True)]
    )


def test_the_split_by_date_tests_on_later_days_only(cohort):
    dates = np.array([""] * 4 + [f"2021{month:02d}01" for month in range(1, 13)] * 33)
    split = by_date(dated(cohort, dates), 1 / 3, 0)
    assert set(dates[~split.in_training]) == {"20210901", "20211001", "20211101", "20211201"}
    assert max(dates[split.in_training]) == "20210801"
    assert re.search(r"before 2021-09-01.*without a date \(4\)", split.words)


@pytest.mark.parametrize(("date", "why"), [("", "no study dates"), ("20210101", "too few patients")])
def test_without_usable_dates_the_split_is_random_and_says_so(cohort, date, why):
    split = by_date(dated(cohort, [date] * 400), 1 / 3, 0)
    assert split.in_training.sum() == 266
    assert re.search(f"{why}.*random", split.words)
