import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from analysis.errors import Declined
from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.development import Development
from models.learning.options import Options
from models.methods.fibrosis import SCALE, fit
from models.ordinal import cutoffs
from models.ordinal.blending import candidates
from models.ordinal.learners import SupportVectors
from models.ordinal.ratings import Answers
from models.ordinal.selection import forward_logistic
from models.ordinal.training import train_stagers
from models.predictors.factors import FACTORS
from models.recipes import FIBROSIS
from tests.shared import shared
from tests.support import outside
from tests.support.stages import TELLING, planted_features, read_staged, staged_table

E1071 = """
d <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
cat(predict(e1071::svm(d[1:80, -1], d[1:80, 1], type = "eps-regression"), d[, -1]))
"""


def table(folder, patients=100, **how):
    return read_staged(staged_table(folder / "table.csv", FIBROSIS, patients, **how), FIBROSIS)


def train(data):
    return FIBROSIS.train(data, Options(learner="paper", folds=2), lambda *_: None)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fibrosis")
    patients = table(folder, clinical=True)
    report = train(Development(patients))
    report.bundle.save(folder, report.files)
    return patients.cohort, report, Bundle.open(folder)


def test_it_recovers_a_planted_signal_and_clinical_factors_add_to_it(trained):
    _, report, bundle = trained
    assert min(report.metrics["cv_auc"], report.metrics["cv_obuchowski"]) > 0.8
    assert set(planted_features(FIBROSIS)[: TELLING - 1]) <= set(bundle.features)
    bundle.check_measurable()
    bundle.check_better_than_chance()
    assert bundle.radiomics.validation.metric == "Obuchowski index"
    assert bundle.integrated.validation.auc > bundle.radiomics.validation.auc
    assert "platelets" in [term.feature for term in bundle.integrated.terms]
    assert set(report.metrics["nested"]) == {RADIOMICS, INTEGRATED, "apri", "fib_4"}
    for words in ("Training (apparent)", "Hosmer-Lemeshow", "Decision curves", "FIB-4", "TEST ONLY"):
        assert words in report.page.html().decode()


def test_a_reopened_bundle_rates_the_same(trained):
    cohort, report, bundle = trained
    assert bundle.name == report.bundle.name
    rows = cohort.rows(bundle.integrated.terms)
    for model, stager in bundle.predictors.items():
        ratings = [stager.rate(row, bundle.file) for row in rows]
        assert ratings == [report.bundle.predictors[model].rate(row, report.files.get) for row in rows]
        assert {rating.label for rating in ratings} >= {"F0 to F1", "F4"}
    assert ratings[0].details[0] == f"The R-fibrosis score is {ratings[0].score:z.2f}."
    means = {term.feature: term.mean for term in bundle.radiomics.terms}
    assert bundle.imaging_score({}) == bundle.imaging_score(means)


def test_the_plain_model_equals_the_fitted_one_and_needs_no_clinical_data(tmp_path):
    cohort = table(tmp_path).cohort
    cohort.features[::9, 0] = np.nan
    repeats = cohort.features.copy()
    repeats[:, 1] += np.random.default_rng(0).normal(0, 0.9, 100)  # an ICC near 0.83
    fitted = fit(replace(cohort, repeats=repeats), seed=0)
    assert list(fitted.stagers) == [RADIOMICS]
    assert cohort.names[1] not in [term.feature for term in fitted.stagers[RADIOMICS].terms]
    ours = Answers.of(fitted.stagers[RADIOMICS], cohort, fitted.files.get).score[0]
    np.testing.assert_allclose(ours, fitted.pipeline.predict(cohort.features), atol=1e-9)


def test_shuffled_stages_are_at_chance(tmp_path):
    cohort = table(tmp_path, features=120, shuffled=True).cohort
    trained = train_stagers(
        SCALE, partial(fit, seed=0), (cohort, None), Options(folds=2, repeats=2), lambda *_: None
    )
    assert not trained.nested.validation(RADIOMICS).beats_chance
    assert trained.split[0].headline().value > 0.6  # which is why that figure is called apparent


def test_too_few_of_one_stage_are_declined(tmp_path):
    with pytest.raises(Declined, match="4 of F2, 4 of F3, 4 of F4; it needs at least 5 of each"):
        train(Development(table(tmp_path, 20)))


def test_the_support_vector_regression_is_e1071s(tmp_path):
    random = np.random.default_rng(0)
    stage = random.integers(0, 5, 100)
    x = random.normal(size=(100, 6)) + 0.4 * stage[:, None]
    np.savetxt(tmp_path / "data.csv", np.column_stack([stage, x]), delimiter=",")
    (tmp_path / "fit.R").write_text(E1071)
    theirs = outside.run("Rscript", tmp_path / "fit.R", tmp_path / "data.csv", check=True).split()
    scaled = (x - x[:80].mean(axis=0)) / x[:80].std(axis=0, ddof=1)
    ours = SupportVectors().fit(scaled[:80], stage[:80]).predict(scaled)
    np.testing.assert_allclose(ours, np.array(theirs, float), atol=3e-3)


def test_stepwise_selection_drops_a_factor_that_later_ones_explain():
    random = np.random.default_rng(0)
    a, b, blur, noise = random.normal(size=(4, 600))
    event = a + b + random.logistic(0, 0.3, 600) > 0
    assert forward_logistic(np.column_stack([a + b + 0.6 * blur, a, b, noise]), event).tolist() == [1, 2]


def test_crossing_cutoffs_yield_to_that_for_advanced_fibrosis(monkeypatch):
    found = iter([2.6, 2.5, 2.4])
    monkeypatch.setattr(cutoffs, "youden_threshold", lambda *_: next(found))
    assert [cut.score for cut in cutoffs.youden_cuts(SCALE, np.arange(5), np.arange(5.0))] == [2.5] * 3


def test_ratios_are_derived_and_an_impossible_one_is_unknown():
    values = {"albumin": 3.0, "total_protein": 7.0, "ggt": 60.0, "platelets": 120.0}
    assert FACTORS["ggt_to_platelets"].of(values) == 0.5
    assert FACTORS["low_albumin_to_globulin"].of(values) == 0.75
    assert FACTORS["low_albumin_to_globulin"].of(values | {"albumin": 4.1}) == 0
    assert FACTORS["albumin_to_globulin"].of(values | {"total_protein": 3.0}) is None


@pytest.mark.slow
def test_new_patients_are_validated_on_and_those_without_platelets_get_only_the_r_score(trained, tmp_path):
    new = table(tmp_path, 50, seed=1, clinical=True)
    for patient in new.cohort.patients[:10]:
        del patient.record.amounts["platelets"]
    metrics = FIBROSIS.evaluate(trained[2], new).metrics
    assert metrics["obuchowski"] > 0.8
    assert [metrics["models"][model]["patients"] for model in (RADIOMICS, INTEGRATED)] == [50, 40]
    with pytest.raises(Declined, match="trained on every patient"):
        FIBROSIS.evaluate(trained[2], table(tmp_path, clinical=True))


@pytest.mark.slow
def test_the_smallest_cohort_with_a_tiny_external_set_gets_a_report_that_warns(tmp_path):
    small = table(tmp_path, 25, shuffled=True, clinical=True)
    report = train(Development(small, table(tmp_path, 3, seed=1).cohort, "three patients"))
    assert report.metrics["external"] == {}
    assert "not shown to be better than chance" in report.page.warnings[0]
    assert any("Too few patients" in warning for warning in report.page.warnings)


@pytest.mark.slow
def test_it_runs_on_the_stages_of_pbc(cli, tmp_path):
    status, printed = cli(
        "train",
        "fibrosis",
        shared("tables/pbc/pbc.csv"),
        "--outcome",
        "stage",
        "--id",
        "id",
        "--out",
        tmp_path,
    )
    assert status == 0, printed
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["patients"] == 412
    assert metrics["cv_obuchowski"] > 0.65


def test_a_factor_is_no_candidate_where_a_feature_has_its_inputs_name(trained):
    cohort = trained[0]
    clashing = replace(cohort, names=("platelets", *cohort.names[1:]))
    assert candidates(cohort).keys() - candidates(clashing).keys() == {"platelets", "ggt_to_platelets"}
