"""The `pancreatitis` recipe, by the commands that a researcher types."""

import json
import re
import sys

import numpy as np
import pytest

from dicom_node.cli.main import main
from models.bundle import Bundle
from tests.shared import shared
from tests.support.cohorts import simulate
from tests.support.node import write_config
from tests.support.pancreatitis import PLANTED, feature_names, pancreatitis_table

FEATURES = 80
NOT_OF_THIS_RECIPE = r"(?i)follow|censor|horizon|flag|transplant|encephalopathy|\bHE\b|7:3|lasso|clinical"


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def words(folder):
    return re.sub(r'src="[^"]*"', "", (folder / "report.html").read_text())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    table = pancreatitis_table(folder / "features.csv", 200, FEATURES)
    with pytest.raises(SystemExit, match="0"):
        main(["train", "pancreatitis", str(table), "--out", str(folder), "--folds", "4"])
    return folder


def test_a_planted_signal_is_found_and_the_model_can_be_activated(cli, model, tmp_path):
    bundle, found = Bundle.open(model), metrics(model)
    assert 0.75 < found["cv_auc"] == bundle.radiomics.validation.auc
    weights = found["mean_abs_shap"]
    assert sum(weights.get(name, 0) for name in feature_names(PLANTED)) > 0.75 * sum(weights.values())
    config = write_config(tmp_path, allow_test_material=False)
    assert cli("model", "activate", model, "--config", config) == (0, f"{bundle.name} is active.\n")


def test_the_report_tells_of_this_recipe_alone(model):
    for part in ("Nomogram", "SHAP", "LightGBM", "levels off", "scanned before 2022-", "an approximation"):
        assert part in words(model)
    assert re.findall(NOT_OF_THIS_RECIPE, words(model) + json.dumps(metrics(model))) == []


def test_new_patients_validate_and_recalibrate_it(cli, model, tmp_path):
    table = pancreatitis_table(tmp_path / "new.csv", 300, FEATURES, seed=1)
    assert cli("model", "recalibrate", model, table, "--out", tmp_path)[0] == 0
    assert metrics(tmp_path)["auc"] > 0.75
    assert "Nomogram" in words(tmp_path)
    assert re.findall(NOT_OF_THIS_RECIPE, words(tmp_path)) == []
    old, new = ([term.bins for term in Bundle.open(folder).radiomics.terms] for folder in (model, tmp_path))
    assert old == new


def test_without_lightgbm_it_says_how_to_install_it(cli, model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    status, printed = cli("train", "pancreatitis", model / "features.csv", "--out", tmp_path)
    assert (status, "pip install '.[boosting]'" in printed) == (2, True)


@pytest.mark.slow
def test_the_least_cohort_trains_the_same_twice(cli, tmp_path):
    table = pancreatitis_table(tmp_path / "t.csv", 20, 12, outcome=[0, 1] * 10)
    for out in ("1", "2"):
        assert cli("train", "pancreatitis", table, "--out", tmp_path / out, "--folds", 2)[0] == 0
    assert Bundle.open(tmp_path / "1") == Bundle.open(tmp_path / "2")
    assert "the split is random" in words(tmp_path / "1")


@pytest.mark.slow
def test_shuffled_outcomes_give_chance(cli, tmp_path):
    event, nested, apparent = simulate(150, 300, 0, 2)[2].astype(int), [], []
    for seed in range(4):
        shuffled = np.random.default_rng(seed).permutation(event)
        table = pancreatitis_table(tmp_path / "t.csv", 150, 300, outcome=shuffled)
        assert cli("train", "pancreatitis", table, "--out", tmp_path, "--folds", 3)[0] == 0
        nested.append(metrics(tmp_path)["cv_auc"])
        apparent.append(metrics(tmp_path)["split"]["Training (apparent)"]["radiomics"]["auc"]["value"])
    assert np.mean(nested) == pytest.approx(0.5, abs=0.07)
    assert np.mean(apparent) > 0.65  # which is what a leak would show


@pytest.mark.slow
def test_a_real_table_reaches_the_goal(cli, tmp_path):
    table = shared("tables/radml-Huang2023/Huang2023.csv.gz")
    assert cli("train", "pancreatitis", table, "--out", tmp_path, "--outcome", "Target", "--id", "ID")[0] == 0
    assert metrics(tmp_path)["cv_auc"] >= 0.88
    assert metrics(tmp_path)["share_far_from_training"] < 0.02
