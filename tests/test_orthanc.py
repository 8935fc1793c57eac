"""The whole way: Orthanc to the node and back, and on to a viewer."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_erosion

from analysis.phantom.dicom import save_series
from dicom_node.demo.pacs import free_port
from tests.shared import shared
from tests.support.node import Node, wait_for, write_config
from tests.support.ohif import open_series, viewer
from tests.support.orthanc import orthanc
from tests.support.reports import numbers
from tests.support.scans import MODEL, slices_of


def test_results_file_into_the_patients_own_study(tmp_path, cli):
    port = free_port()
    config = write_config(tmp_path, port)
    MODEL.save(tmp_path / "model")
    cli("model", "activate", tmp_path / "model", "--config", config)
    node = Node(config)
    page = (Path(__file__).parents[1] / "docs/routing.md").read_text()
    (tmp_path / "rule.lua").write_text(page.partition("```lua")[2].partition("```")[0])
    routing = {
        "DicomModalities": {"hepanode": ["HEPANODE", "127.0.0.1", node.port]},
        "LuaScripts": [str(tmp_path / "rule.lua")],
        "StableAge": 2,
    }
    with orthanc(tmp_path / "orthanc", port, node.port, **routing) as pacs, node:
        study = pacs.upload(save_series(slices_of(), tmp_path / "ct"))
        results = pacs.wait_for(study)
        assert set(results) == {"SEG", "SR", "OT"}
        assert len(numbers(results["SR"], "Risk of")) == len(pacs.web.get("/patients").json()) == 1
        assert "1 answered" in cli("status", "--config", config)[1]
        assert "chosen" in cli("jobs", "show", 1, "--config", config)[1]


def shows_overlay(page):
    pixels = np.asarray(Image.open(io.BytesIO(page.locator("[data-cy=viewport-pane]").screenshot())), int)
    # A solid patch of the liver's orange on a grey CT. The fringes of text are orange too, but thin.
    return binary_erosion(pixels[..., 0] - pixels[..., 2] > 40, iterations=3).sum() > 1000


@pytest.mark.slow
def test_a_real_scan_comes_back_and_shows_in_ohif(tmp_path, cli):
    port = free_port()
    config = write_config(tmp_path, port, segmentation={"weights": shared("standin-weights")})
    cli("model", "import", shared("test-model.csv"), "--out", tmp_path / "model")
    cli("model", "activate", tmp_path / "model", "--config", config)
    node = Node(config)
    with orthanc(tmp_path / "orthanc", port, node.port) as pacs, node:
        study = pacs.upload(sorted(shared("data/ct-noncontrast/dicom").iterdir()))
        pacs.route(study)
        report = pacs.wait_for(study)["SR"]
        (risk,) = numbers(report, "Risk of")
        with viewer(pacs, report.StudyInstanceUID) as page:
            open_series(page, "report")
            page.get_by_text(
                f"Risk of hepatic encephalopathy within 2 years: {risk:.0f}%, estimated"
            ).wait_for()
            assert not shows_overlay(page)
            open_series(page, "organs")
            wait_for(lambda: shows_overlay(page))
