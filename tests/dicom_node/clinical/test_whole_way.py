"""Clinical data and corrected outlines through the commands, a running node and Orthanc."""

import json
import socket

import pytest

from analysis.phantom.dicom import save_series
from dicom_node.demo import WEIGHTS
from dicom_node.demo.pacs import free_port
from tests.support import outside
from tests.support.clinical import FULL_MODEL, WOMAN, flags_adt, labs_oru, sheet_text
from tests.support.node import Node, wait_for, write_config
from tests.support.orthanc import orthanc
from tests.support.reports import edited, numbers, words
from tests.support.scans import saved, slices_of


@pytest.fixture
def model(tmp_path):
    FULL_MODEL.save(tmp_path / "model")
    return tmp_path / "model"


def test_analyze_takes_a_sheet(cli, model, tmp_path):
    (tmp_path / "sheet.csv").write_text(
        sheet_text(2) + "SOMEBODY,2026-03-04,inr,1,\nSECRETID77,2026-03-04,CRP,1,"
    )
    study = saved(slices_of(**WOMAN, IssuerOfPatientID="HERE"), tmp_path / "ct")
    status, said = cli(
        "analyze",
        study,
        "--out",
        tmp_path,
        "--weights",
        WEIGHTS,
        "--model",
        model,
        "--clinical",
        tmp_path / "sheet.csv",
    )
    assert status == 0
    assert all(part in said for part in ("knows: CRP.", "INR 2.2", "from images and clinical data"))
    assert json.loads((tmp_path / "result.json").read_text())["risks"][0]["predictor"] == "integrated"


def test_the_commands_import_show_strike_and_erase(cli, tmp_path):
    config = ("--config", write_config(tmp_path))
    (tmp_path / "sheet.csv").write_text(sheet_text())
    assert (
        "12 value(s) of 1 patient(s); 12 are new"
        in cli("clinical", "import", tmp_path / "sheet.csv", *config)[1]
    )
    assert cli("clinical", "strike", 1, *config)[0] == 0
    assert "; 0 are new" in cli("clinical", "import", tmp_path / "sheet.csv", *config)[1]
    shown = json.loads(cli("clinical", "show", "SECRETID77", "--json", *config)[1])
    assert [row["value"] for row in shown[:2]] == ["not used: struck out by an operator", "2.2"]
    assert "0 job(s) and 12 clinical value(s)" in cli("erase", "SECRETID77", "--yes", *config)[1]
    assert "no clinical data" in cli("clinical", "show", "SECRETID77", *config)[1]


@pytest.mark.slow
def test_hl7_then_a_corrected_seg_each_supersede_the_report_in_orthanc(cli, model, tmp_path):
    port, node_port, hl7_port = free_port(), free_port(), free_port()
    known = {"node": ["HEPANODE", "127.0.0.1", node_port], "pull": ["HEPANODE_PULL", "127.0.0.1", 1]}
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        orthanc(tmp_path / "pacs", port, 1, DicomModalities=known) as pacs,
    ):
        clinical = {
            "settle_seconds": 1,
            "hl7": {"port": hl7_port, "senders": [{"host": "127.0.0.1"}]},
            "fhir": {
                "url": f"http://127.0.0.1:{silent.getsockname()[1]}",
                "identifier_system": "a",
                "timeout_seconds": 5,
            },
        }
        changes = {
            "listener": {"port": node_port},
            "retention": {"image_days": 0},
            "report": {"standard_title": True},
        }
        config = write_config(tmp_path, port, clinical=clinical, **changes)
        assert cli("model", "activate", model, "--config", config)[0] == 0

        def reports(count):
            pacs.wait_for(study, count)
            return sorted(
                (one for one in pacs.results(study) if one.Modality == "SR"), key=lambda one: one.SeriesNumber
            )

        with Node(config) as node:
            slices = slices_of(**WOMAN)
            pacs.route(study := pacs.upload(save_series(slices, tmp_path / "ct")))
            assert "From the images alone" in words(reports(3)[0])
            for block in (labs_oru(), flags_adt()):
                (tmp_path / "message").write_bytes(block)
                assert "MSA|AA" in outside.run(
                    "mllp_send", "--loose", "-p", hl7_port, "-f", tmp_path / "message", "127.0.0.1"
                )
            first, second = reports(5)
            assert "from images and clinical data" in words(second)
            assert first.SOPInstanceUID in str(second.PredecessorDocumentsSequence[0])
            assert outside.pixelmed(node.config.data_dir / "results/1/v2/sr.dcm") == []

            wait_for(lambda: not node.job(slices)["spooled"])
            seg, volume = edited(pacs.wait_for(study)["SEG"])
            node.send([seg])
            third = reports(8)[2]
            assert numbers(third, "Volume")[0] == pytest.approx(volume, abs=0.06)
            assert numbers(third, "Risk") not in ([], numbers(second, "Risk"))
    assert "SECRET" not in node.log.upper()
