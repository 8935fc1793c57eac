"""Each further recipe the whole way: `cohort extract`, `train`, `model activate`, and a routed study."""

import csv
import json

import numpy as np
import pytest
from pydicom import dcmread

from analysis.phantom.dicom import save_series
from dicom_node.demo import WEIGHTS
from dicom_node.results.result import Result
from models.recipes import RECIPES
from models.recipes.recipe import Target
from tests.support import outside
from tests.support.cohorts import write_csv
from tests.support.node import Node, Pacs, write_config
from tests.support.phases import flat, phased_study
from tests.support.reports import words


def study_for(recipe, seed, severity):
    protocol, names = recipe.protocol, {"PatientID": f"P{seed}", "AccessionNumber": f"A{seed}"}
    return flat(phased_study(protocol.phases, protocol.modality, seed, severity, moved=4, **names))


def outcomes(recipe, severity, random):
    """Severity drives each kind of outcome, with some noise."""
    noisy = np.clip(severity + random.normal(0, 0.08, len(severity)), 0, 0.999)
    if recipe.target is Target.ORDINAL:
        return {"outcome": [recipe.level_names[int(value * len(recipe.levels))] for value in noisy]}
    if recipe.target is Target.BINARY:
        return {"outcome": (noisy > 0.55).astype(int)}
    days = np.ceil(3000 * np.exp(-4 * noisy))
    return {"outcome": (days < 1900).astype(int), "follow_up_days": np.minimum(days, 1900)}


def extract(cli, recipe, folder, severities):
    for seed, severity in enumerate(severities):
        save_series(study_for(recipe, seed, float(severity)), folder / "scans" / str(seed))
    columns = {"accession": [f"A{seed}" for seed in range(len(severities))]}
    sheet = write_csv(folder / "cohort.csv", columns | outcomes(recipe, severities, np.random.default_rng(0)))
    options = ("--images", folder / "scans", "--out", folder, "--weights", WEIGHTS, "--recipe", recipe.name)
    status, said = cli("cohort", "extract", sheet, *options)
    assert status == 0, said
    return folder / "features.csv"


def train(cli, name, table, out, *options):
    status, said = cli("train", name, table, "--out", out, *options)
    assert status == 0, said
    metrics = json.loads((out / "metrics.json").read_text())
    return metrics.get("cv_c_index") or metrics["cv_auc"]


def route(cli, recipe, model, slices, folder):
    with Pacs() as pacs:
        changes = {"listener": {"indications": [recipe.name]}, "report": {"standard_title": True}}
        config = write_config(folder, pacs.port, **changes)
        status, said = cli("model", "activate", model, "--config", config)
        assert status == 0, said
        with Node(config) as node:
            node.send(slices)
            node.wait_for_state(slices, "answered")
            files = sorted((folder / "data/results/1/v1").glob("*.dcm"))
            pacs.wait_for(slices, len(files))
    (risk,) = Result.read(files[0].with_name("result.json")).risks
    assert (risk.recipe, risk.withheld) == (recipe.name, ())
    assert f"{recipe.title}: " in words(dcmread(report := files[0].with_name("sr.dcm")))
    assert {one.Modality for one in pacs.stored} == {"SEG", "SR", "OT"}
    assert [error for path in files for error in outside.dciodvfy(path)] + outside.dcentvfy(*files) == []
    assert outside.pixelmed(report) == []
    return risk


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in RECIPES if name != "he"])
def test_from_images_to_the_pacs(cli, tmp_path, name):
    """One scan is measured, and 150 patients are made up around some of its features."""
    recipe, random = RECIPES[name], np.random.default_rng(0)
    (row,) = csv.DictReader(
        extract(cli, recipe, tmp_path, np.array([0.5])).read_text("utf-8-sig").splitlines()
    )
    assert np.mean([bool(row[feature]) for feature in recipe.protocol.features]) > 0.98
    severity = random.uniform(size=150)
    table = {"patient_id": range(150), "made_with": [row["made_with"]] * 150} | outcomes(
        recipe, severity, random
    )
    for feature in [feature for feature in recipe.protocol.features if "_firstorder_Variance" in feature][
        :20
    ]:
        table[feature] = float(row[feature]) * (0.9 + severity / 5 + random.normal(0, 0.05, 150))
    assert train(cli, name, write_csv(tmp_path / "table.csv", table), tmp_path / "model", "--folds", 2) > 0.75
    route(cli, recipe, tmp_path / "model", study_for(recipe, 0, 0.5), tmp_path / "node")


@pytest.mark.long
@pytest.mark.parametrize("name", ["fibrosis", "child-pugh", "pancreatitis"])
def test_a_signal_that_is_planted_in_the_images_is_recovered(cli, tmp_path, name):
    recipe = RECIPES[name]
    table = extract(cli, recipe, tmp_path, np.linspace(0, 1, 60))
    for learner in recipe.learners:
        found = train(cli, name, table, tmp_path / learner, "--learner", learner, "--folds", 5)
        risk = route(
            cli, recipe, tmp_path / learner, study_for(recipe, 500, 0.85), tmp_path / f"node-{learner}"
        )
        assert found > 0.75
        assert (
            risk.probability > 0.5
            if risk.rating is None
            else risk.rating.score
            > np.median(
                json.loads((tmp_path / learner / "model.json").read_text())["reference"]["percentiles"]
            )
        )
