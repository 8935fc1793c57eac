import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from analysis.errors import SetupError
from analysis.images import read_ct
from analysis.masks import dice
from analysis.organs import Organ
from analysis.segmentation.checkpoint import load_network
from analysis.segmentation.cpu import CpuNetwork
from analysis.segmentation.cuda import CudaNetwork
from analysis.segmentation.fast import FastEngine
from analysis.segmentation.reference import TotalSegmentatorEngine
from analysis.segmentation.segment import segment, survey
from analysis.segmentation.settings import Device
from analysis.segmentation.tasks import ORGANS, SCOUT, VESSELS
from analysis.segmentation.weights import CHECKPOINT, PLANS, Weights
from dicom_node.demo import WEIGHTS
from tests.shared import shared
from tests.support.scans import phantom


@pytest.fixture
def copied(tmp_path):
    return Weights.open(shutil.copytree(WEIGHTS, tmp_path / "weights"))


def assert_agree(ours, theirs, image, organs):
    scores = {
        o.name: dice(ours == o, theirs == o) for o in Organ if (theirs == o).sum() * image.voxel_ml > 10
    }
    assert len(scores) >= organs
    assert min(scores.values()) >= 0.999, scores


def test_the_demos_networks_find_the_phantoms_organs(networks):
    image, truth = phantom().image, phantom().labels.array
    labels = segment(networks.engine, image, survey(networks.engine, image)).labels.array
    for organ in (Organ.LIVER, Organ.SPLEEN, Organ.STOMACH):
        assert dice(labels == organ, truth == organ) > 0.93
    assert (
        dice(labels == Organ.PORTAL_VEIN_AND_SPLENIC_VEIN, truth == Organ.PORTAL_VEIN_AND_SPLENIC_VEIN) > 0.75
    )


@pytest.mark.slow
def test_both_engines_agree_on_one_box_and_neither_forks(networks, monkeypatch):
    monkeypatch.delattr("os.fork")
    image = phantom().image.crop(np.s_[15:50, 35:95, 20:90])
    reference = TotalSegmentatorEngine(networks.engine.weights, Device.CPU)
    assert_agree(networks.engine.predict(VESSELS, image), reference.predict(VESSELS, image), image, 3)


@pytest.mark.slow
def test_both_engines_agree_on_a_real_scan(tmp_path):
    weights, image = Weights.open(shared("standin-weights")), read_ct(shared("data/ct-noncontrast/dicom"))
    fast, reference = FastEngine(weights, Device.CPU, tmp_path), TotalSegmentatorEngine(weights, Device.CPU)
    rough = survey(fast, image)
    ours, theirs = segment(fast, image, rough), segment(reference, image, rough)
    assert ours.boxes == theirs.boxes
    assert_agree(ours.labels.array, theirs.labels.array, image, 9)
    assert_agree(fast.predict(SCOUT, image), reference.predict(SCOUT, image), image, 8)

    # The same networks at the official width, where most layers take Winograd's method.
    subprocess.run(
        [sys.executable, shared("tools/widen_weights.py"), weights.root, tmp_path / "wide"], check=True
    )
    wide = segment(FastEngine(Weights.open(tmp_path / "wide"), Device.CPU, tmp_path), image, rough)
    assert_agree(wide.labels.array, theirs.labels.array, image, 9)


def test_the_gpus_code_gives_what_the_cpus_does(tmp_path):
    """On the GPU where there is one; otherwise the same torch code runs on the CPU."""
    weights = Weights.open(WEIGHTS)
    plan = weights.plans[SCOUT]
    image = np.pad(phantom().image.array[:, ::-2, ::-2], 12, mode="edge").astype(np.float32)
    image = (np.clip(image, *plan.window) - plan.mean) / plan.std
    by_torch = CudaNetwork(weights, SCOUT, "cuda" if torch.cuda.is_available() else "cpu").classify(image)
    assert len(np.unique(by_torch)) > 8
    assert np.mean(by_torch != CpuNetwork(weights, SCOUT, tmp_path).classify(image)) < 1e-5


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return shutil.copyfile, (__file__, str(self.path))


def test_a_checkpoint_loads_with_its_training_log_and_runs_no_code(copied, tmp_path):
    path = copied.path(SCOUT, CHECKPOINT)
    checkpoint = torch.load(path)
    log = {
        "losses": [np.float32(0.5)],
        "dice": np.ones(3),
        "device": torch.device("cuda"),
        "x": Payload(tmp_path / "ran"),
    }
    torch.save(checkpoint | {"logging": log}, path)
    loaded = load_network(copied, SCOUT).state_dict()
    assert all(torch.equal(loaded[name], tensor) for name, tensor in checkpoint["network_weights"].items())
    assert not (tmp_path / "ran").exists()


def test_any_change_to_the_weights_changes_their_fingerprint(copied):
    assert copied.origin == Weights.open(WEIGHTS).origin
    with copied.path(ORGANS, CHECKPOINT).open("ab") as stream:
        stream.write(b"\0")
    assert Weights.open(copied.root).origin.weights != copied.origin.weights


def test_plans_that_the_fast_engine_would_get_wrong_are_refused(copied, tmp_path):
    plans = json.loads(copied.path(ORGANS, PLANS).read_text())
    plans["configurations"]["3d_fullres"]["spacing"] = [3, 3, 3]
    copied.path(ORGANS, PLANS).write_text(json.dumps(plans))
    with pytest.raises(SetupError, match='engine = "totalsegmentator"'):
        FastEngine(Weights.open(copied.root), Device.CPU, tmp_path)


def test_openvinos_telemetry_is_never_loaded():
    code = "import sys, analysis.segmentation.cpu; print([m for m in sys.modules if 'telemetry' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
