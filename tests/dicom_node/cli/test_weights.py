import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from analysis.scan_kinds import Modality
from analysis.segmentation.tasks import ORGANS
from analysis.segmentation.weights import CHECKPOINT, Weights
from dicom_node.demo import MODEL, WEIGHTS
from tests.support.mr import mr_phantom, mr_slices
from tests.support.scans import saved, slices_of


@pytest.fixture
def zips(tmp_path):
    for part in WEIGHTS.iterdir():
        shutil.make_archive(tmp_path / "zips" / part.name, "zip", WEIGHTS, part.name)
    return tmp_path / "zips"


@pytest.fixture
def url(zips):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=zips)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def assert_installed(root):
    assert Weights.open(root).origin == Weights.open(WEIGHTS).origin
    assert sorted(path.name for path in root.iterdir()) == sorted(
        part.name for part in Weights.open(WEIGHTS).task.parts
    )


def test_fetch_installs_and_a_failed_fetch_keeps_what_is_there(cli, tmp_path, zips, url):
    fetch = ("weights", "fetch", "--source", url, "--to", tmp_path / "w")
    assert cli(*fetch)[0] == 0
    archive = zips / f"{ORGANS.name}.zip"
    archive.write_bytes(archive.read_bytes()[:-500])
    assert "not a whole zip file" in cli(*fetch)[1].splitlines()[-1]
    archive.unlink()
    status, printed = cli(*fetch)
    assert (status, "HTTP 404" in printed.splitlines()[-1]) == (1, True)
    assert_installed(tmp_path / "w")


def test_import_from_a_folder_a_home_or_zip_files(cli, tmp_path, zips):
    shutil.copytree(WEIGHTS, tmp_path / "home/nnunet/results")
    whole = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "home")
    with zipfile.ZipFile(whole, "a") as archive:
        archive.writestr("../escaped", "outside the target")
    choices = [[WEIGHTS], [tmp_path / "home"], [zips], list(zips.iterdir()), [whole], list(WEIGHTS.iterdir())]
    for number, sources in enumerate(choices):
        assert cli("weights", "import", *sources, "--to", tmp_path / f"w{number}")[0] == 0
        assert_installed(tmp_path / f"w{number}")
    assert not list(tmp_path.rglob("escaped"))


def test_mr_weights_are_installed_beside_those_for_ct(cli, tmp_path, url):
    assert cli("weights", "import", WEIGHTS, "--to", tmp_path / "w")[0] == 0
    assert cli("weights", "fetch", "--modality", "mr", "--source", url, "--to", tmp_path / "w")[0] == 0
    for modality in Modality:
        assert Weights.open(tmp_path / "w", modality).origin == Weights.open(WEIGHTS, modality).origin
    printed = cli("weights", "import", WEIGHTS, "--modality", "mr", "--to", tmp_path / "mr")[1]
    assert f"TEST ONLY weights {Weights.open(tmp_path / 'mr', Modality.MR).origin.weights}" in printed


@pytest.mark.parametrize(
    ("options", "first"),
    [([], "v2.0.0-weights/Dataset298"), (["--modality", "mr"], "v2.5.0-weights/Dataset852")],
)
def test_each_modality_is_fetched_from_its_own_release(cli, tmp_path, url, monkeypatch, options, first):
    monkeypatch.setattr("dicom_node.cli.weights.RELEASES", url)
    status, printed = cli("weights", "fetch", *options, "--to", tmp_path / "w")
    assert (status, f"{url}/{first}" in printed) == (1, True)


def test_a_damaged_checkpoint_is_not_installed(cli, tmp_path):
    source = Weights.open(shutil.copytree(WEIGHTS, tmp_path / "source"))
    source.path(ORGANS, CHECKPOINT).write_bytes(b"<html>Please log in</html>")
    status, printed = cli("weights", "import", source.root, "--to", tmp_path / "w")
    assert (status, "is damaged" in printed) == (2, True)
    assert list((tmp_path / "w").iterdir()) == []


@pytest.mark.slow
def test_verify_compares_with_a_plain_run_that_looks_nothing_up(cli, tmp_path, monkeypatch):
    lookups = []
    monkeypatch.setattr("socket.getaddrinfo", lambda *address: lookups.append(address) or [])
    status, printed = cli(
        "weights", "verify", saved(slices_of(), tmp_path), "--weights", WEIGHTS, "--model", MODEL
    )
    (liver,) = (line.split() for line in printed.splitlines() if line.startswith("liver"))
    assert (status, lookups) == (0, [])
    assert 0.97 < float(liver[3]) < 1
    assert "(plain run)" in printed


@pytest.mark.slow
def test_verify_takes_an_mr_series(cli, tmp_path):
    series = saved(mr_slices(mr_phantom().image), tmp_path)
    status, printed = cli("weights", "verify", series, "--weights", WEIGHTS, "--modality", "mr")
    (liver,) = (line.split() for line in printed.splitlines() if line.startswith("liver"))
    assert (status, float(liver[3]) > 0.97) == (0, True)
