import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread

from analysis.findings import Method, Origin
from analysis.images import read_labels, write_labels
from analysis.masks import dice
from dicom_node.demo import WEIGHTS
from tests.support.node import write_config
from tests.support.reports import numbers
from tests.support.scans import MODEL, phantom, saved, slices_of, stored_otherwise


@pytest.fixture
def study(tmp_path):
    MODEL.save(tmp_path / "model")
    write_labels(stored_otherwise(phantom().labels, (1,)), Origin(), tmp_path / "masks.nii.gz")
    return saved(slices_of(), tmp_path / "ct")


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


def test_the_demo_prints_the_risk_of_the_report_that_came_back(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "dicom_node", "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (risk,) = numbers(dcmread(tmp_path / "hepanode-demo/sr.dcm"), "Risk of")
    assert f"within 2 years: {risk:.0f}%" in done.stdout
    assert "Replaces version 1" in done.stdout
    assert "MELD 3.0: 39" in done.stdout
    for name in ("seg.dcm", "sr.dcm", "summary.dcm", "summary.png"):
        assert f"hepanode-demo/{name}" in done.stdout
        assert (tmp_path / "hepanode-demo" / name).exists()
    assert sum(path.stat().st_size for path in WEIGHTS.rglob("*.*")) < 5e6


def test_segment_keeps_the_files_grid_and_its_masks_stay_tied_to_their_weights(cli, study, tmp_path):
    stored = stored_otherwise(phantom().image, (1, 2))
    sitk.WriteImage(stored.to_sitk(), tmp_path / "ct.nii")
    assert (
        cli("segment", tmp_path / "ct.nii", "--out", tmp_path / "labels.nii.gz", "--weights", WEIGHTS)[0] == 0
    )
    labels, origin = read_labels(tmp_path / "labels.nii.gz")
    np.testing.assert_allclose(labels.affine, stored.affine, atol=1e-4)
    assert dice(labels.array == 5, stored_otherwise(phantom().labels, (1, 2)).array == 5) > 0.95
    assert origin.test_only
    MODEL.model_copy(update={"method": Method(weights=origin.weights)}).save(tmp_path / "tied")

    for masks, scored in (("labels.nii.gz", True), ("masks.nii.gz", False)):
        assert (
            cli(
                "analyze", study, "--out", tmp_path, "--masks", tmp_path / masks, "--model", tmp_path / "tied"
            )[0]
            == 0
        )
        assert (result_in(tmp_path)["risks"][0]["probability"] is not None) is scored


def test_analyze_measures_its_own_seg_as_it_did_the_masks(cli, study, tmp_path):
    model = ("--model", tmp_path / "model")
    assert (
        cli("analyze", study, "--out", tmp_path / "1", "--masks", tmp_path / "masks.nii.gz", *model)[0] == 0
    )
    again = ("analyze", study, "--out", tmp_path / "2", "--masks", tmp_path / "1/seg.dcm", *model)
    assert "the aorta was not found" in cli(*again)[1].splitlines()[-1]
    assert cli(*again, "--weights", WEIGHTS)[0] == 0
    first, second = result_in(tmp_path / "1"), result_in(tmp_path / "2")
    assert len(first["exams"][0]["findings"]["measurements"]) == 9
    assert second["exams"][0]["findings"]["measurements"] == first["exams"][0]["findings"]["measurements"]
    assert second["risks"][0]["probability"] == first["risks"][0]["probability"] > 0


def test_analyze_declines_with_status_3_and_leaves_no_stale_object(cli, study, tmp_path):
    arguments = ("--out", tmp_path / "out", "--masks", tmp_path / "masks.nii.gz")
    assert cli("analyze", study, *arguments)[0] == 0
    (study / "0030.dcm").unlink()
    status, printed = cli("analyze", study, *arguments)
    assert (status, printed.splitlines()[-1][:28]) == (3, "Declined: slices are missing")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["result.json", "sr.dcm"]

    status, printed = cli("analyze", saved(slices_of(phantom(200).image), tmp_path / "arterial"), *arguments)
    assert status == 3
    assert "contrast-enhanced" in printed.splitlines()[-1]
    assert "2 studies" in cli("analyze", tmp_path, *arguments)[1]


def test_masks_of_another_scan_are_declined(cli, study, tmp_path):
    elsewhere = phantom().labels.crop(np.s_[0:, 0:, 0:])
    elsewhere.affine[2, 3] += 80
    write_labels(elsewhere, Origin(), tmp_path / "other.nrrd")
    status, printed = cli("analyze", study, "--out", tmp_path / "out", "--masks", tmp_path / "other.nrrd")
    assert (status, "reaches 80 mm beyond" in printed) == (3, True)


def test_features_writes_one_row_a_label_and_both_engines_agree(cli, study, tmp_path):
    tables = {}
    for engine in ("fast", "pyradiomics"):
        options = ("--label", 64, "--label", 19, "--wavelets", "--spacing", 3, "--engine", engine)
        assert (
            cli("features", study, tmp_path / "masks.nii.gz", "--out", tmp_path / "f.csv", *options)[0] == 0
        )
        header, *tables[engine] = csv.reader((tmp_path / "f.csv").read_text().splitlines())
    assert (header[:2], len(header)) == (["label", "original_shape_Elongation"], 852)
    assert [row[0] for row in tables["fast"]] == ["64", "19"]
    np.testing.assert_allclose(*(np.array(rows, float) for rows in tables.values()), rtol=1e-6, atol=1e-9)
    status, printed = cli(
        "features", study, tmp_path / "masks.nii.gz", "--out", tmp_path / "f.csv", "--label", 200
    )
    assert (status, "has no label 200" in printed) == (3, True)


def test_a_test_model_is_activated_only_where_allowed(cli, tmp_path):
    (tmp_path / "table.csv").write_text(
        "feature,mean,scale,coefficient\nintercept,,,0\nliver.original_shape_Flatness,1,1,1"
    )
    assert "TEST ONLY" in cli("model", "import", tmp_path / "table.csv", "--out", tmp_path / "model")[1]
    config = write_config(tmp_path, allow_test_material=False)
    assert cli("model", "activate", tmp_path / "model", "--config", config)[0] == 2
    assert "No model" in cli("model", "list", "--config", config)[1]
    assert cli("model", "activate", tmp_path / "model", "--config", write_config(tmp_path))[0] == 0
    assert "active  TEST ONLY" in cli("model", "list", "--config", config)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["analyze", "."], "Missing option '--out'"),
        (["analyze", "nowhere", "--out", "x"], "nowhere is not a folder"),
        (["serve", "--config", "nowhere.toml"], "Cannot read nowhere.toml"),
        (["segment", ".", "--out", "labels.png"], ".nii.gz"),
        (["features", "a", "b", "--out", "c", "--bin-width", "0"], "bin_width"),
    ],
)
def test_a_wrong_call_has_status_2_and_its_cause_on_the_last_line(cli, arguments, cause):
    status, printed = cli(*arguments)
    assert status == 2
    assert cause in printed.splitlines()[-1]


def test_help_loads_no_heavy_library():
    code = (
        "import sys, dicom_node.cli.main; print({'numpy', 'torch', 'pydicom', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
