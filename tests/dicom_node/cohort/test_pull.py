"""`cohort pull` against a real Orthanc."""

import socket

import numpy as np
import pytest
from pydicom.uid import JPEGLSLossless, MRImageStorage

from analysis.phantom.dicom import save_series
from analysis.scan_kinds import Modality
from analysis.series.files import find_series
from analysis.volume import Volume
from dicom_node.cohort.pull import ANY_WAY, pull_study
from dicom_node.config import Config
from dicom_node.demo.pacs import free_port
from tests.support.mr import mr_slices
from tests.support.node import write_config
from tests.support.orthanc import orthanc
from tests.support.scans import slices_of


def series(accession, **attributes):
    return slices_of(
        Volume.axial(np.ones((3, 32, 32), np.int16), (5, 1, 1)), AccessionNumber=accession, **attributes
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port, own = tmp_path_factory.mktemp("site"), free_port(), free_port()
    config = write_config(folder, port, cohort={"port": own, "pause_seconds": 0})
    first, second = series("001"), series("002")
    for one in second:
        one.compress(JPEGLSLossless)
    magnetic = series(
        "001", StudyInstanceUID=first[0].StudyInstanceUID, Modality="MR", SOPClassUID=MRImageStorage
    )
    rows = f"accession,study_uid,he\n001,,1\n,{second[0].StudyInstanceUID},0\nTWICE,,1\n00,,0\n"
    (folder / "cohort.csv").write_text(rows)
    peers = {"pull": ["HEPANODE_PULL", "127.0.0.1", own]}
    with orthanc(folder / "orthanc", port, 1, DicomModalities=peers) as pacs:
        pacs.upload(
            save_series(first + second + magnetic + series("TWICE") + series("TWICE"), folder / "upload")
        )
        others = mr_slices(AccessionNumber="MR") + series("OT", Modality="OT")
        pacs.upload(save_series(others, folder / "others"))
        yield folder / "cohort.csv", config


@pytest.mark.parametrize("method", [[], ["--method", "move"]], ids=["get", "move"])
def test_it_fetches_each_studys_ct_once_and_never_touches_the_nodes_port(cli, site, tmp_path, method):
    sheet, config = site
    command = ("cohort", "pull", sheet, "--config", config, "--out", tmp_path, *method)
    with socket.create_server(("127.0.0.1", Config.read(config).listener.port)) as node:
        status, printed = cli(*command)
        node.setblocking(False)
        with pytest.raises(BlockingIOError):
            node.accept()
    assert status == 0
    assert "Row 4 (TWICE): 2 studies have this accession number" in printed
    assert "Row 5 (00): not in the PACS" in printed
    found = sorted(
        (s.header.AccessionNumber, s.header.Modality, len(s.instances)) for s in find_series(tmp_path)
    )
    assert found == [("001", "CT", 3), ("002", "CT", 3)]
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert "2 of 4 studies" in cli(*command)[1]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_studys_mr_is_fetched_when_asked_for(site, tmp_path):
    pull_study(("AccessionNumber", "001"), Config.read(site[1]), ANY_WAY, tmp_path, Modality.MR)
    assert [(s.header.Modality, len(s.instances)) for s in find_series(tmp_path)] == [("MR", 3)]


def test_submit_takes_the_mr_of_a_study_without_ct(cli, site):
    assert cli("submit", "--accession", "MR", "--config", site[1])[0] == 0
    assert len(list(Config.read(site[1]).data_dir.glob("spool/*/*"))) == 7
    status, printed = cli("submit", "--accession", "OT", "--config", site[1])
    assert (status, "no CT or MR series" in printed) == (3, True)


def test_a_failed_move_leaves_no_half_study(cli, site, tmp_path):
    config = write_config(
        tmp_path, Config.read(site[1]).destinations[0].port, cohort={"port": free_port(), "pause_seconds": 0}
    )
    status, printed = cli(
        "cohort", "pull", site[0], "--config", config, "--out", tmp_path / "out", "--method", "move"
    )
    assert (status, "does the PACS know HEPANODE_PULL" in printed.splitlines()[-1]) == (1, True)
    assert list((tmp_path / "out").iterdir()) == []


def test_it_stops_asking_a_pacs_that_is_down(cli, tmp_path):
    (tmp_path / "cohort.csv").write_text("accession,he\n" + "".join(f"A{row},1\n" for row in range(50)))
    config = write_config(tmp_path, free_port(), cohort={"pause_seconds": 0})
    status, printed = cli(
        "cohort", "pull", tmp_path / "cohort.csv", "--config", config, "--out", tmp_path / "out"
    )
    assert (status, printed.count("does not answer")) == (1, 3)


def test_it_will_not_pull_under_the_nodes_own_title(cli, site, tmp_path):
    config = write_config(tmp_path, cohort={"ae_title": "HEPANODE"})
    status, printed = cli("cohort", "pull", site[0], "--config", config, "--out", tmp_path)
    assert (status, "cohort.ae_title" in printed) == (2, True)
