"""A researcher's whole way: Orthanc, pull, extract, train, activate, and a study scored by the node."""

import json

import pytest

from dicom_node.demo.pacs import free_port
from dicom_node.results.result import Result
from models.bundle import Bundle
from scripts.fit_demo_model import generate_cohort
from tests.support.cohorts import table_of
from tests.support.node import Node, write_config
from tests.support.orthanc import orthanc
from tests.support.reports import words


@pytest.mark.long
def test_a_planted_signal_is_found_and_the_node_scores_as_the_table_does(tmp_path, cli):
    sheet, port = generate_cohort(tmp_path, 120, (5.0, 3.0, 3.0)), free_port()
    config = write_config(tmp_path, port, cohort={"pause_seconds": 0})
    node, table, model = Node(config), tmp_path / "table/features.csv", tmp_path / "model"
    peers = {"node": ["HEPANODE", "127.0.0.1", node.port], "pull": ["HEPANODE_PULL", "127.0.0.1", 1]}
    with orthanc(tmp_path / "orthanc", port, node.port, DicomModalities=peers) as pacs, node:
        study = pacs.upload(sorted(tmp_path.glob("scans/*/*")))
        for command in (
            ("cohort", "pull", sheet, "--config", config, "--out", tmp_path / "pulled"),
            (
                "cohort",
                "extract",
                sheet,
                "--images",
                tmp_path / "pulled",
                "--out",
                table.parent,
                "--config",
                config,
            ),
            ("train", "he", table, "--out", model),
            ("model", "activate", model, "--config", config),
        ):
            status, printed = cli(*command)
            assert status == 0, printed
        assert "Receiving" not in node.log
        pacs.route(study)
        report = pacs.wait_for(study)["SR"]

    metrics, cohort = json.loads((model / "metrics.json").read_text()), table_of(table).cohort
    assert len(cohort) == 120
    assert metrics["share_far_from_training"] < 0.02
    assert next(iter(metrics["mean_abs_shap"])).startswith(("liver.", "spleen."))
    shares = metrics["mean_abs_shap_by_region"]
    assert shares.get("liver", 0) + shares.get("spleen", 0) > sum(shares.values()) / 2
    (risk,) = Result.read(next(node.config.data_dir.glob("results/*/v1/result.json"))).risks
    assert risk.probability == pytest.approx(cohort.probabilities(Bundle.open(model).radiomics)[-1], rel=1e-9)
    for expected in (
        "95% interval",
        f"{risk.band} the model's threshold",
        f"model auc {metrics['cv_auc']:.2f}",
    ):
        assert expected in words(report).lower()
