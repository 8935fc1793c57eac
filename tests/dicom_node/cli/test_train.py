"""From a table to an active model, by the commands that a researcher types."""

import json
import re

import numpy as np
import pytest

from analysis.findings import Method
from analysis.protocol import UNENHANCED_ABDOMEN
from dicom_node.cli.main import main
from models.bundle import Bundle
from models.cohort.export import MadeWith
from models.evaluation import new_patients
from models.learning import nested
from models.learning.fitting import Fitted
from models.performance import Predictions
from models.statistics.estimate import Proportion
from tests.support.cohorts import simulate, simulated_table, table_of
from tests.support.node import write_config

NAMES = UNENHANCED_ABDOMEN.features[:24]
MADE = MadeWith(
    software="Hepanode", method=Method(weights="a" * 16), test_only=False, phantom=False
).model_dump_json()


def ours(path, patients, seed=0, **more):
    return simulated_table(path, patients, 24, seed, names=NAMES, made_with=[MADE] * patients, **more)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("trained"), np.random.default_rng(0)
    event = simulate(260, 24, 0)[2]
    ended = np.where(event, "HE", random.choice(["complete", "death", "lost"], 260, p=[0.7, 0.15, 0.15]))
    clinical = {
        "ended": ended,
        "follow_up_days": np.where(ended == "complete", 730, random.integers(1, 700, 260)),
    }
    clinical |= {
        "centre": ["<b>North"] * 100 + ["South"] * 100 + ["East"] * 60,
        "age": random.integers(30, 80, 260),
        "patient_key": [f"k1-{row}" for row in range(260)],
    }
    table = ours(folder / "features.csv", 260, flags=True, **clinical)
    with pytest.raises(SystemExit, match="0"):
        main(["train", "he", str(table), "--out", str(folder), "--external-centre", "east", "--folds", "5"])
    return folder


def test_the_bundle_the_metrics_and_the_report_tell_one_story(model):
    bundle, found, page = Bundle.open(model), metrics(model), (model / "report.html").read_text()
    assert (
        0.7
        < found["cv_auc"]
        == bundle.radiomics.validation.auc
        == found["nested"]["radiomics"]["auc"]["value"]
    )
    assert set(found["nested"]) == {"radiomics", "clinical", "integrated", "paper", "penalised"}
    assert (found["patients"], found["censored"] > 0, len(found["split"])) == (200, True, 3)
    assert (bundle.test_only, bundle.method.weights, len(bundle.seen.digests)) == (False, "a" * 16, 200)
    assert re.search(r'class="lead">(.*?)<', page)[1].startswith(f"AUC {found['cv_auc']:.2f} (95% interval")
    for part in (
        "Too few events|Cumulative incidence|Lost before the horizon|Patients by outcome|paired DeLong|unpaired DeLong|"
        "confusion matrix|Brier|IDI|decision curves|λ-min|score by outcome|SHAP|apparent|&lt;B&gt;North|Skipped: there"
    ).split("|"):
        assert part in page
    assert re.findall(r'(?:src|href)="(?!data:|#)', page) == []


def test_evaluate_leaves_out_what_the_model_has_seen(cli, model, tmp_path):
    assert cli("model", "evaluate", model, model / "features.csv", "--out", tmp_path)[0] == 0
    assert metrics(tmp_path)["patients"] == 60
    assert metrics(tmp_path)["auc"] == metrics(model)["external"]["radiomics"]["auc"]["value"]
    status, printed = cli(
        "model", "evaluate", model, simulated_table(tmp_path / "t.csv", 50, 3), "--out", tmp_path
    )
    assert (status, "lacks" in printed) == (3, True)


def test_another_scan_of_a_training_patient_is_left_out_or_else_said_to_be_possible(model, tmp_path):
    def new(secret):
        keys = [f"{secret}-{row}" for row in range(195, 215)]
        return new_patients(Bundle.open(model), table_of(ours(tmp_path / "t.csv", 20, 1, patient_key=keys)))

    assert [(len(table.cohort), table.may_overlap) for table in map(new, ("k1", "k2"))] == [
        (15, False),
        (20, True),
    ]


def test_a_cross_validated_auc_has_twice_the_variance_and_sensitivity_has_wilsons_interval(model):
    table = table_of(model / "features.csv")
    plain = Predictions.of("", table.cohort, Bundle.open(model).logistic, None)
    everyone = np.ones(len(table.cohort), bool)
    folds = nested.pool(
        table.cohort, [(0, everyone)], [Fitted(Bundle.open(model).logistic, None, None, None)]
    )
    assert folds.headline().auc.variance == pytest.approx(2 * plain.headline().auc.variance)
    found = Proportion.of(np.arange(10) < 5, np.full(10, 3.0))
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0.2366, 0.7634), abs=1e-4)


@pytest.mark.slow
def test_recalibrating_mends_the_rate_and_keeps_the_order_and_the_bands(cli, model, tmp_path):
    def sicker(name, seed):  # a hospital where a third of the others get the outcome too
        event = simulate(5000, 24, seed)[2] | (np.arange(5000) % 3 == 0)
        return ours(tmp_path / name, 5000, seed, flags=True, outcome=event.astype(int))

    status, printed = cli("model", "recalibrate", model, sicker("local.csv", 1), "--out", tmp_path / "v2")
    assert (status, "too low on average" in printed) == (0, True)
    old, new, later = Bundle.open(model), Bundle.open(tmp_path / "v2"), sicker("later.csv", 2)
    slope = new.radiomics.terms[0].coefficient / old.radiomics.terms[0].coefficient
    assert f">{slope:.3f}<" in (tmp_path / "v2/report.html").read_text().split("Model updating")[-1]
    assert new.seen.patients == old.seen.patients != ()
    cli("model", "evaluate", tmp_path / "v2", later, "--out", tmp_path)
    found = metrics(tmp_path)["models"]["radiomics"]
    assert (
        new.version,
        abs(found["intercept"]["value"]) < 0.15,
        abs(found["slope"]["value"] - 1) < 0.25,
    ) == (2, True, True)
    before, after = (table_of(later).cohort.probabilities(b.radiomics) for b in (old, new))
    np.testing.assert_array_equal(before.argsort(), after.argsort())
    np.testing.assert_array_equal(before >= old.radiomics.threshold, after >= new.radiomics.threshold)
    assert cli("model", "evaluate", tmp_path / "v2", tmp_path / "local.csv", "--out", tmp_path)[0] == 3

    config = ("--config", write_config(tmp_path, allow_test_material=False))
    steps = [[model], [tmp_path / "v2"], ["--back"], [new.name], ["--back"], ["--back"]]
    said = [cli("model", "activate", *step, *config)[1].removesuffix(" is active.\n") for step in steps]
    assert said == [old.name, new.name, old.name, new.name, old.name, "No model"]


def test_a_model_no_better_than_chance_says_so_and_is_refused(cli, tmp_path):
    status, printed = cli(
        "train", "he", ours(tmp_path / "t.csv", 100, strength=0), "--out", tmp_path, "--folds", 3
    )
    assert (status, "not shown to be better than chance" in printed) == (0, True)
    assert set(metrics(tmp_path)["nested"]) == {"radiomics", "paper", "penalised"}
    status, printed = cli("model", "activate", tmp_path, "--config", write_config(tmp_path))
    assert (status, "not shown to be better than chance" in printed) == (3, True)


def test_another_tools_table_trains_the_same_twice_but_cannot_score_in_the_node(cli, tmp_path):
    table = simulated_table(tmp_path / "t.csv", 120, 24, strength=2, names=[f"$x_{n}^$" for n in range(24)])
    for out in ("1", "2"):
        assert cli("train", "he", table, "--out", tmp_path / out, "--folds", 3)[0] == 0
    assert Bundle.open(tmp_path / "1") == Bundle.open(tmp_path / "2")
    assert Bundle.open(tmp_path / "1").test_only
    assert (
        "does not measure" in cli("model", "activate", tmp_path / "1", "--config", write_config(tmp_path))[1]
    )


@pytest.mark.parametrize("events", [9, 10])
def test_ten_events_are_the_least(cli, tmp_path, events):
    table = ours(tmp_path / "t.csv", 24, flags=True, outcome=[1] * events + [0] * (24 - events))
    status, printed = cli("train", "he", table, "--out", tmp_path)
    assert (status, "oo few events" in printed) == (3 if events == 9 else 0, True)
