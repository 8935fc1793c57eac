import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from analysis.errors import Declined, SetupError
from models.bundle import RADIOMICS, Bundle
from models.cohort.development import Development
from models.extras import from_extra
from models.learning.options import Options
from models.methods.child_pugh import SCALE, fit
from models.ordinal.learners import undersampled
from models.ordinal.ratings import Answers
from models.ordinal.slices import PRETRAINED, PRETRAINED_FILE, as_seen, pretrained_resnet
from models.ordinal.training import train_stagers
from models.recipes import CHILD_PUGH
from tests.support import outside
from tests.support.stages import read_staged, staged_table

ON_FEATURES = pytest.mark.parametrize("learner", ["linear", "forest"])
SERVING = """
import json, sys, numpy
from pathlib import Path
from models.bundle import Bundle
bundle = Bundle.open(Path(sys.argv[1]))
seen = bundle.radiomics.look(numpy.load(sys.argv[2]), bundle.file)
print(json.dumps([bundle.imaging_score(seen), sorted({"timm", "huggingface_hub"} & set(sys.modules))]))
"""


def table(folder, patients=90, **how):
    return read_staged(staged_table(folder / "table.csv", CHILD_PUGH, patients, **how), CHILD_PUGH)


def train(data, **options):
    return CHILD_PUGH.train(data, Options(folds=3, **options), lambda *_: None)


def nested(cohort, learner):
    fitter, options = partial(fit, learner=learner, seed=0), Options(folds=3)
    return train_stagers(SCALE, fitter, (cohort, None), options, lambda *_: None).nested.validation(RADIOMICS)


@ON_FEATURES
def test_it_recovers_a_planted_signal_and_a_reopened_bundle_equals_the_fitted_model(tmp_path, learner):
    patients = table(tmp_path)
    cohort = patients.cohort
    cohort.features[::9, 0] = np.nan
    report = train(Development(patients), learner=learner)
    assert report.metrics["cv_auc"] > 0.8
    assert report.metrics["nested"][RADIOMICS]["accuracy_p"] < 0.01

    report.bundle.save(tmp_path, report.files)
    bundle = Bundle.open(tmp_path)
    bundle.check_measurable()
    answers = Answers.of(bundle.radiomics, cohort, bundle.file)
    theirs = fit(cohort, learner, seed=0).pipeline.predict(cohort.features)
    np.testing.assert_allclose(answers.score[0], theirs, atol=1e-9)
    np.testing.assert_array_equal(answers.band[0], np.digitize(theirs, [2 / 3, 4 / 3]))
    assert "exactly right for" in bundle.radiomics.rate({}, bundle.file).details[-1]


@ON_FEATURES
def test_shuffled_classes_are_at_chance_with_more_features_than_patients(tmp_path, learner):
    cohorts = (table(tmp_path, seed=seed, features=120, shuffled=True).cohort for seed in range(6))
    assert np.mean([nested(cohort, learner).auc for cohort in cohorts]) == pytest.approx(0.5, abs=0.08)


def test_undersampling_evens_the_classes():
    stage = np.repeat([0, 1, 2], [9, 20, 6])
    assert np.bincount(stage[np.unique(undersampled(stage, 0))]).tolist() == [6, 6, 6]


def test_what_the_resnet_lacks_is_named(tmp_path):
    with pytest.raises(Declined, match="8 of Class A"):
        train(Development(table(tmp_path, 24)), learner="resnet")
    with pytest.raises(Declined, match="needs each patient's slices, and 90 have none"):
        train(Development(table(tmp_path)), learner="resnet")
    with pytest.raises(SetupError, match=f"has no {PRETRAINED_FILE}"):
        pretrained_resnet(tmp_path)


@pytest.fixture(scope="module")
def imagenet():
    try:
        return pretrained_resnet(None)
    except SetupError as error:
        return outside.need(False, f"the model hub: {error}")


@pytest.mark.slow
def test_the_resnet_learns_from_slices_and_serves_without_timm(imagenet, tmp_path, cli):
    patients = table(tmp_path, 30, slices=True)
    report = train(Development(patients), learner="resnet")
    assert report.metrics["cv_auc"] > 0.9
    report.bundle.save(tmp_path / "model", report.files)
    bundle = Bundle.open(tmp_path / "model")
    assert bundle.features == []

    first = patients.cohort.patients[0].slices
    seen = report.bundle.radiomics.look(np.load(first), report.files.get)
    assert tuple(seen) == bundle.radiomics.learned
    command = [sys.executable, "-c", SERVING, tmp_path / "model", first]
    printed = subprocess.run(
        command, capture_output=True, check=True, cwd=Path(__file__).parents[3], timeout=120
    )
    assert json.loads(printed.stdout) == [pytest.approx(bundle.imaging_score(seen), abs=1e-4), []]

    new = staged_table(tmp_path / "new.csv", CHILD_PUGH, 6, seed=1, slices=True)
    assert cli("model", "evaluate", tmp_path / "model", new, "--out", tmp_path / "out")[0] == 0
    assert json.loads((tmp_path / "out/metrics.json").read_text())["auc"] > 0.9
    np.save(tmp_path / "new-0.npy", np.zeros((2, 224, 224), np.uint8))
    status, printed = cli("model", "evaluate", tmp_path / "model", new, "--out", tmp_path / "out")
    assert status == 3
    assert "new-0.npy is not as" in printed


@pytest.mark.slow
def test_the_resnet_is_at_chance_on_shuffled_classes(imagenet, tmp_path):
    from models.predictors.resnet import describe

    network, weights = imagenet
    cohort = table(tmp_path, 30, slices=True, shuffled=True).cohort
    assert not nested(
        as_seen(cohort, partial(describe, weights=weights, prefix=network.prefix)), "resnet"
    ).beats_chance


@pytest.mark.slow
def test_the_stored_network_is_timms_whether_from_the_hub_or_a_folder(imagenet, tmp_path):
    import torch
    from safetensors.torch import save_file

    from models.predictors.resnet import describe

    model = from_extra("timm").create_model(Path(PRETRAINED).name, pretrained=True).eval()
    slices = np.random.default_rng(0).integers(0, 256, (2, 3, 224, 224), np.uint8)
    mean, spread = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    with torch.no_grad():
        theirs = model.forward_features((torch.from_numpy(slices) / 255 - mean) / spread).mean(dim=(0, 2, 3))
    np.testing.assert_allclose(list(describe(slices, imagenet[1], "x").values()), theirs, atol=1e-4)

    (tmp_path / PRETRAINED_FILE).write_bytes(b"not weights")
    with pytest.raises(SetupError, match="Cannot load"):
        pretrained_resnet(tmp_path)
    save_file(model.state_dict(), tmp_path / PRETRAINED_FILE)
    assert pretrained_resnet(tmp_path)[0] == imagenet[0]
