import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from analysis.errors import Declined, SetupError
from models.bundle import Bundle
from models.clinical.baseline import Baseline
from models.cohort.development import Development, by_centre, by_table
from models.learning import survival_forest
from models.learning.options import Options
from models.learning.split import at_random
from models.predictors import trees
from models.predictors.logistic import Predictor
from models.predictors.survival import GROUPS
from models.recipes.hcc_survival import HCC_SURVIVAL
from models.report.survival.cautions import about_performance
from models.scoring import score
from models.survival.prognosis import Scored
from models.survival.training import train_survival
from tests.models.test_scoring import findings
from tests.shared import shared
from tests.support.survival import feature_names, survival_table, survival_table_of

FEATURES = 36
HARMFUL, PROTECTIVE, *_ = NAMES = feature_names(FEATURES)
AVERAGE = dict.fromkeys(NAMES, 0.0)


def fit(data, *, method=train_survival, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(survival_forest, "TREES", 30)
        return method(HCC_SURVIVAL, data, Options(**{"folds": 2} | options), lambda *_: None)


def development(folder, patients, features=4, **how):
    return Development(survival_table_of(survival_table(folder / "t.csv", patients, features, **how)))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    extra = {"creatinine_mg_dl": [""] * 20 + [1] * 300, "centre": ["N"] * 270 + ["S"] * 50}
    table = development(tmp_path_factory.mktemp("hcc"), 320, FEATURES, **extra).table
    return fit(by_centre(table, ["S"]), method=type(HCC_SURVIVAL).train, seed=1)


@pytest.fixture
def saved(report, tmp_path):
    report.bundle.save(tmp_path / "model", report.files)
    trees._read.cache_clear()
    return Bundle.open(tmp_path / "model")


def test_the_planted_signal_is_recovered(report):
    bundle, metrics = report.bundle, json.loads(json.dumps(report.metrics, allow_nan=False))
    assert metrics["cv_c_index"] == bundle.integrated.validation.auc > 0.68
    assert metrics["external"]["integrated"]["c_index"]["low"] > 0.5
    assert (bundle.radiomics.validation.metric, len(bundle.radiomics.terms)) == ("C-index", 30)
    ranked = sorted(bundle.integrated.terms, key=lambda term: -term.coefficient)
    assert {term.feature for term in ranked[:3]} == {HARMFUL, PROTECTIVE, "afp"}
    low, middle, high = (outlook.alive[0].share for outlook in bundle.integrated.outlooks)
    assert low > middle > high
    bundle.check_measurable()
    bundle.check_better_than_chance()


def test_the_report_has_the_papers_evaluation_and_its_cautions(report):
    page = report.page.html().decode()
    for words in ("AUC at year 5", "Cox hazard", "Kaplan-Meier curves", "Training (apparent)", "centre S"):
        assert words in page
    assert [warning[:9] for warning in report.page.warnings] == ["TEST ONLY"]


def test_a_reopened_bundle_rates_the_same_and_reads_its_trees_once(report, saved):
    reads = []
    worst, best = ({HARMFUL: 2 * sign, PROTECTIVE: -2 * sign} for sign in (1, -1))
    ratings = [
        saved.radiomics.rate(v, lambda name: reads.append(name) or saved.file(name)) for v in (best, worst)
    ]
    trees._read.cache_clear()
    assert ratings == [report.bundle.radiomics.rate(v, report.files.get) for v in (best, worst)]
    assert ([rating.label for rating in ratings], len(reads)) == (["Low risk", "High risk"], 1)
    assert "held-out patients of this group, survival at 1 year was" in ratings[1].details[1]
    assert saved.name == report.bundle.name


def test_changed_trees_are_refused(saved, tmp_path):
    (tmp_path / "model" / saved.radiomics.file).write_bytes(saved.file(saved.integrated.file))
    with pytest.raises(SetupError, match="not the file that the model was made with"):
        saved.imaging_score(AVERAGE)


def test_without_clinical_data_the_node_rates_from_the_images(saved):
    risk = score(saved, findings(), AVERAGE, "a test", Baseline(age=60))
    assert (risk.predictor, risk.probability) == ("radiomics", None)
    assert risk.rating.label in GROUPS
    assert "AFP" in risk.notes[0]


def test_validation_needs_new_patients_and_no_training_library(saved, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sksurv.ensemble", None)
    new = development(tmp_path, 120, FEATURES, seed=1, clinical=False).table
    validated = HCC_SURVIVAL.evaluate(saved, new)
    assert (validated.metrics["c_index_of"], validated.metrics["patients"]) == ("radiomics", 120)
    assert validated.metrics["c_index_interval"][0] > 0.5
    assert validated.page.warnings[0].startswith("Too few events")
    with pytest.raises(Declined, match="too few deaths"):
        HCC_SURVIVAL.evaluate(saved, replace(new, cohort=new.cohort.take(~new.cohort.event)))
    with pytest.raises(SetupError, match=r"pip install '\.\[survival\]'"):
        fit(Development(new))


def test_scoring_code_is_imported_without_numpy():
    check = "import sys, models.predictors.survival; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True, timeout=60)


@pytest.mark.parametrize(("patients", "words"), [(60, "the development set has 60"), (100, "leaves 50")])
def test_too_few_for_three_groups_are_declined(tmp_path, patients, words):
    with pytest.raises(Declined, match=f"three risk groups of at least 25 need 75 patients.*{words}"):
        fit(development(tmp_path, patients))


def test_survival_is_quoted_only_where_follow_up_supports_it():
    days = np.repeat([100.0, 400, 1200], [20, 15, 5])
    died = days == 100
    outlook = Scored(days, died, days, np.zeros(40), None).outlook(0)
    assert [(one.years, one.share) for one in outlook.alive] == [
        (1, pytest.approx(0.5)),
        (3, pytest.approx(0.5)),
    ]
    days[-2:] = 400
    assert len(Scored(days, died, days, np.zeros(40), None).outlook(0).alive) == 1
    assert "Too few" in Scored(days, died, days, np.zeros(40), None).outlook(1).sentences()[0]


@pytest.mark.slow
def test_a_transplant_counts_as_censored_and_training_repeats_itself(tmp_path):
    died = np.arange(200) % 4 > 0
    marked = {"death": [1] * 200, "transplant": (~died).astype(int)}
    plain = {"death": died.astype(int), "transplant": [0] * 200}
    first, second = (
        fit(development(tmp_path, 200, clinical=False, **c), repeats=2).bundle for c in (marked, plain)
    )
    assert (first.name, first.integrated) == (second.name, None)


@pytest.mark.slow
def test_shuffled_outcomes_give_chance(tmp_path):
    sets = (development(tmp_path, 180, 100, seed=seed, shuffled=True, clinical=False) for seed in range(6))
    trained = [fit(data) for data in sets]
    assert np.mean([one.bundle.radiomics.validation.auc for one in trained]) == pytest.approx(0.5, abs=0.035)
    assert all(one.split[0].headline()[1].c_index.value > 0.7 for one in trained)
    assert (
        "not shown to be better than chance"
        in about_performance(trained[0].bundle, trained[0].data.table, trained[0].nested)[0]
    )


@pytest.mark.slow
def test_the_mayo_clinics_patients_reach_a_c_index_of_080(cli, tmp_path):
    columns = "--outcome status --event 2 --time time --id id".split()
    status, printed = cli("train", "hcc-survival", shared("tables/pbc/pbc.csv"), *columns, "--out", tmp_path)
    assert status == 0, printed
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["patients"], metrics["events"]) == (418, 161)
    assert metrics["cv_c_index"] >= 0.80


def test_a_feature_named_like_a_clinical_fact_is_still_a_feature(tmp_path):
    ast = np.random.default_rng(0).uniform(20, 90, 160).round(1).tolist()
    columns = {"ast": ast} | {f"other_{k}": np.roll(ast, k).tolist() for k in range(1, 6)}
    bundle = fit(development(tmp_path, 160, clinical=False, **columns)).bundle
    assert "ast" in bundle.features
    del columns["ast"]
    with pytest.raises(Declined, match="lacks 1 of the features needed, such as ast"):
        HCC_SURVIVAL.evaluate(bundle, development(tmp_path, 160, seed=1, clinical=False, **columns).table)


def test_a_number_of_unknown_unit_does_not_stand_in_for_a_clinical_input(saved, tmp_path):
    table = development(tmp_path, 60, FEATURES, seed=1, clinical=False).table
    needed = [term.feature for term in saved.integrated.terms if term.feature not in NAMES]
    features = np.column_stack([table.cohort.features, np.ones((60, len(needed)))])
    new = replace(table, cohort=replace(table.cohort, names=(*NAMES, *needed), features=features))
    assert list(HCC_SURVIVAL.evaluate(saved, new).metrics["models"]) == ["radiomics"]
    assert by_table(development(tmp_path, 60, FEATURES).table, new).external.names == tuple(NAMES)


def test_recalibrating_is_refused_for_the_right_reason(cli, saved, tmp_path):
    table = survival_table(tmp_path / "new.csv", 40, FEATURES, seed=1)
    status, printed = cli("model", "recalibrate", tmp_path / "model", table, "--out", tmp_path / "out")
    assert (status, "gives no probability" in printed, (tmp_path / "out").exists()) == (2, True, False)


def test_a_bundle_of_another_kind_is_refused(saved, tmp_path):
    other = saved.model_copy(update={"radiomics": Predictor(intercept=0, terms=saved.radiomics.terms)})
    with pytest.raises(SetupError, match="not of the kind that the recipe hcc-survival trains"):
        HCC_SURVIVAL.evaluate(other, development(tmp_path, 40, FEATURES, seed=1).table)


def test_a_cohort_with_a_single_survivor_can_be_split(tmp_path):
    cohort = development(tmp_path, 40, death=[0] + [1] * 39, transplant=[0] * 40).table.cohort
    assert at_random(cohort, 0.15, 0).in_training.sum() == 34
