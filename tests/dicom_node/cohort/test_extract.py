import csv
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import pytest
from distributed import Client

from analysis.errors import TryLater
from analysis.findings import Origin
from analysis.images import write_labels
from analysis.masks import dice
from analysis.protocol import UNENHANCED_ABDOMEN
from analysis.regions.derive import derive_regions
from analysis.regions.perturb import perturbed
from dicom_node.cli.main import main
from dicom_node.cohort.keys import own_secret, patient_key
from dicom_node.cohort.study import Extracted
from dicom_node.demo import WEIGHTS
from dicom_node.demo.pacs import free_port
from dicom_node.executors.local import LocalExecutor
from scripts.fit_demo_model import generate_cohort
from tests.support.cohorts import table_of
from tests.support.node import wait_for
from tests.support.scans import DEMO_CONFIG, MODEL, answer, phantom, saved, slices_of

SHEET = """accession,patient_id,he,corrected_masks
<1>,P1,yes,masks.nii.gz
A2,P2,no,
A3,P3,no,
A4,P4,no,
A5,P5,no,
"""


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def command(folder, out, *more):
    arguments = ["cohort", "extract", folder / "cohort.csv", "--images", folder / "scans", "--out", out]
    return [str(argument) for argument in (*arguments, "--weights", WEIGHTS, *more)]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    (folder / "cohort.csv").write_text(SHEET)
    write_labels(phantom().labels, Origin(), folder / "masks.nii.gz")
    saved(slices_of(AccessionNumber="<1>", PatientID="P1"), folder / "scans/a/series")
    saved(slices_of(phantom(200).image, AccessionNumber="A2", PatientID="P2"), folder / "scans/b")
    saved(slices_of(AccessionNumber="A3", PatientID="P3")[28:40], folder / "scans/c")
    saved(slices_of(AccessionNumber="A5", PatientID="SOMEONE ELSE"), folder / "scans/e")
    with pytest.raises(SystemExit, match="0"):
        main(command(folder, folder / "out"))
    return folder


def test_each_study_is_in_the_table_or_excluded_with_its_reason(cohort):
    reasons = {row["accession"]: row["reason"] for row in rows_of(cohort / "out/exclusions.csv")}
    expected = {
        "A2": "contrast-enhanced",
        "A3": "liver is cut off",
        "A4": "not in the folder",
        "A5": "another patient ID",
    }
    assert {name: words in reasons[name] for name, words in expected.items()} == dict.fromkeys(reasons, True)
    table = table_of(cohort / "out/features.csv")
    assert (len(table.cohort), table.cohort.names, table.ignored_columns) == (
        1,
        UNENHANCED_ABDOMEN.features,
        [],
    )
    assert table.made_with.test_only
    assert table.cohort.conditions[0].slice_mm == 5
    sheet = (cohort / "out/masks.html").read_text()
    assert (sheet.count("<img"), "&lt;1&gt;" in sheet) == (3, True)


def test_a_patients_key_follows_the_patient_and_the_secret_but_not_the_scan(cohort):
    cached = (Extracted.read(path).measured for path in cohort.glob("out/cache/*.json"))
    found = next(one for one in cached if one and one.patient_id == "P1")
    (key,) = table_of(cohort / "out/features.csv").cohort.keys
    assert key == patient_key(own_secret(), found.model_copy(update={"study_uid": "1.2.3", "accession": "B"}))
    others = [found.model_copy(update=change) for change in ({"patient_id": "P2"}, {"born": "19000101"})]
    assert key not in [patient_key(b"other", found), *(patient_key(own_secret(), one) for one in others)]


def test_the_table_holds_exactly_what_the_node_measures(cohort, networks, tmp_path):
    result = answer(cohort / "scans/a", tmp_path, outliner=networks).result
    (from_table,) = table_of(cohort / "out/features.csv").cohort.probabilities(MODEL.radiomics)
    assert result.risks[0].probability == pytest.approx(from_table, rel=1e-12)


def test_corrected_masks_give_dice_and_a_second_set_of_features(cohort):
    (first,), (second,) = rows_of(cohort / "out/features.csv"), rows_of(cohort / "out/features-repeats.csv")
    assert (second["second_masks"], 0.9 < float(second["dice_liver"]) < 1) == ("corrected", True)
    volumes = [float(row["liver.original_shape_MeshVolume"]) for row in (first, second)]
    assert 0 < abs(volumes[0] / volumes[1] - 1) < 0.1


def test_a_second_run_takes_new_outcomes_from_the_sheet_and_measures_nothing(cohort, cli, monkeypatch):
    monkeypatch.delattr(LocalExecutor, "run_all")
    (cohort / "cohort.csv").write_text(SHEET.replace("yes", "no"))
    assert cli(*command(cohort, cohort / "out"))[0] == 0
    assert rows_of(cohort / "out/features.csv")[0]["outcome"] == "no"


def test_a_perturbed_outline_is_a_little_different_and_repeatable():
    regions = derive_regions(phantom().labels).regions
    moved = perturbed(regions, 1).array
    assert 0.9 < dice(moved == 1, regions.array == 1) < 0.99
    np.testing.assert_array_equal(moved, perturbed(regions, 1).array)


@dataclass
class Divide:
    by: int | None

    def run(self, config, outliner):
        if self.by is None:
            os.kill(os.getpid(), signal.SIGSEGV)
        return 6 / self.by


def test_a_crash_or_a_bug_in_one_task_stops_no_other():
    results = dict(LocalExecutor(DEMO_CONFIG, 1).run_all([Divide(2), Divide(None), Divide(0), Divide(3)]))
    assert (results[0], results[3]) == (3, 2)
    assert isinstance(results[1], TryLater)
    assert "ZeroDivisionError" in str(results[2])


@pytest.mark.slow
def test_two_dask_workers_give_the_local_table_also_when_one_is_killed(tmp_path, cli):
    generate_cohort(tmp_path, 4, (5.0, 3.0, 3.0))
    assert cli(*command(tmp_path, tmp_path / "local", "--workers", 2))[0] == 0
    address = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:

        def start(module, *arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", module, *arguments]))
            stack.callback(process.kill)
            return process

        local = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        start("distributed.cli.dask_scheduler", "--host", address, *local)
        options = (address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1", *local)
        workers = {name: start("distributed.cli.dask_worker", *options, "--name", name) for name in "ab"}
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2)
        extraction = start("dicom_node", *command(tmp_path, tmp_path / "cluster", "--scheduler", address))
        wait_for(lambda: list(tmp_path.glob("cluster/cache/*.json")), 180)
        busy = wait_for(lambda: [worker for worker, tasks in client.processing().items() if tasks])
        workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
        assert extraction.wait(300) == 0
    assert len(rows_of(tmp_path / "local/features.csv")) == 4
    for name in ("features.csv", "features-repeats.csv"):
        assert (tmp_path / "cluster" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
