"""What each release stored opens whole, and work on it goes on."""

import json
import shutil
from pathlib import Path

import pytest

from dicom_node import __version__
from dicom_node.config import Config
from dicom_node.results.written import Kind
from dicom_node.store.store import open_store
from tests.stored.contents import NOW, contents
from tests.support.bench import Bench
from tests.support.clinical import flags_adt

HERE = Path(__file__).parent


@pytest.fixture(params=sorted({path.stem for path in HERE.glob("*.zip")} | {__version__}))
def sample(request, tmp_path):
    shutil.unpack_archive(HERE / f"{request.param}.zip", tmp_path)
    return tmp_path


def test_it_holds_what_it_held(sample):
    assert contents(sample) == json.loads((sample / "contents.json").read_text())


def test_its_objects_go_out_its_report_is_revised_and_its_queue_moves(sample):
    bench = Bench(sample, NOW + 3600)
    with open_store(Config.read(sample / "hepanode.toml"), lambda: bench.now) as bench.store:
        before = bench.object(Kind.SR).SOPInstanceUID
        assert bench.deliver() == ["SR", "SUMMARY"]
        assert bench.tell(flags_adt()).risks[0].predictor == "integrated"
        assert before in str(bench.object(Kind.SR).PredecessorDocumentsSequence[0])
        assert bench.store.studies.claim().study == 2
