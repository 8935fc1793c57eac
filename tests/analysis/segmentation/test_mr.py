import shutil
from dataclasses import replace

import numpy as np
import pytest
from nnunetv2.preprocessing.cropping.cropping import create_nonzero_mask
from nnunetv2.preprocessing.normalization.default_normalization_schemes import ZScoreNormalization
from totalsegmentator.map_tasks_config import TASK_CONFIGS, TASK_ID_WEIGHTS_CONFIGS
from totalsegmentator.map_to_binary import class_map, class_map_parts_mr

from analysis.errors import SetupError
from analysis.masks import dice
from analysis.organs import Organ
from analysis.phantom.mr import make_mr_phantom
from analysis.phantom.scan import Phantom
from analysis.scan_kinds import Modality, Phase
from analysis.segmentation.engine import open_engine
from analysis.segmentation.normalisation import NORMALISATIONS
from analysis.segmentation.segment import segment, survey
from analysis.segmentation.settings import Device, EngineName
from analysis.segmentation.tasks import MR_ORGANS, MR_SCOUT, TASKS
from analysis.segmentation.weights import Weights
from dicom_node.demo import WEIGHTS
from tests.analysis.segmentation.test_engines import assert_agree
from tests.support.mr import mr_phantom

TASK = TASKS[Modality.MR]
LEAST_DICE = {
    Organ.LIVER: 0.9,
    Organ.SPLEEN: 0.8,
    Organ.AORTA: 0.7,
    Organ.INFERIOR_VENA_CAVA: 0.6,
    Organ.PORTAL_VEIN_AND_SPLENIC_VEIN: 0.6,
}


@pytest.fixture(scope="module")
def weights():
    return Weights.open(WEIGHTS, Modality.MR)


@pytest.fixture(scope="module")
def fast(weights, tmp_path_factory):
    return open_engine(EngineName.FAST, weights, Device.CPU, tmp_path_factory.mktemp("graphs"))


def test_the_parts_and_classes_are_totalsegmentators():
    for part, mode in ((MR_SCOUT, "fast"), (MR_ORGANS, "default")):
        config = TASK_CONFIGS[TASK.name]["sub_modes"][mode]
        assert (part.trainer, part.spacing) == (config["trainer"], config["resample"])
        assert part.task in np.ravel(config["task_id"])
        assert TASK_ID_WEIGHTS_CONFIGS[part.task] == {"foldername": part.name, "version": TASK.release}
    assert class_map_parts_mr["class_map_part_organs"].items() <= class_map["total_mr"].items()
    total = {name: number for number, name in class_map["total"].items()}
    expected = [0, *(total.get(name, 0) for name in class_map["total_mr"].values())]
    assert TASK.as_total(np.arange(len(expected))).tolist() == expected


def test_each_modality_has_its_own_fingerprint_and_command(weights, tmp_path):
    ct_only = shutil.copytree(WEIGHTS, tmp_path / "ct", ignore=shutil.ignore_patterns("Dataset85*"))
    assert Weights.open(ct_only).origin == Weights.open(WEIGHTS).origin != weights.origin
    assert weights.test_only
    with pytest.raises(SetupError, match=f"`hepanode weights fetch --modality mr --to {ct_only}`"):
        Weights.open(ct_only, Modality.MR)


@pytest.mark.parametrize("masked", [False, True])
def test_z_scores_are_nnunets(weights, masked):
    image = np.pad(np.random.default_rng(0).integers(0, 9, (6, 7, 8)), 1).astype(np.float32)
    plan = replace(weights.plans[MR_ORGANS], within_nonzero=masked)
    theirs = ZScoreNormalization(masked, {}).run(image.copy(), create_nonzero_mask(image[None]) - 1)
    np.testing.assert_allclose(NORMALISATIONS[plan.normalization](image, plan), theirs, atol=1e-6)


def assert_outlined(engine, phantom):
    labels = segment(engine, phantom.image, survey(engine, phantom.image)).labels.array
    scores = {organ: dice(labels == organ, phantom.labels.array == organ) for organ in LEAST_DICE}
    assert all(scores[organ] > least for organ, least in LEAST_DICE.items()), scores


def test_the_demos_networks_find_the_phantoms_organs(fast):
    whole, box = mr_phantom(), np.s_[18:56, 32:96, 20:108]
    assert_outlined(fast, Phantom(whole.image.crop(box), whole.labels.crop(box)))


@pytest.mark.slow
@pytest.mark.parametrize(("phase", "gain"), [(Phase.ARTERIAL, 0.3), (Phase.DELAYED, 8)])
def test_they_do_so_with_contrast_and_at_any_gain(fast, phase, gain):
    assert_outlined(fast, make_mr_phantom(2, 0.2, phase=phase, gain=gain))


@pytest.mark.slow
@pytest.mark.parametrize("part", TASK.parts, ids=["scout", "fine"])
def test_both_engines_agree_and_nothing_is_looked_up(fast, weights, part, tmp_path, monkeypatch):
    lookups = []
    monkeypatch.setattr("socket.getaddrinfo", lambda *address: lookups.append(address) or [])
    image = mr_phantom(Phase.PORTAL).image.crop(np.s_[18:50, 32:96, 20:108])
    reference = open_engine(EngineName.TOTALSEGMENTATOR, weights, Device.CPU, tmp_path)
    assert_agree(fast.predict(part, image), reference.predict(part, image), image, 5)
    assert lookups == []
