"""`python -m tests.stored.make` writes this release's sample. A released one is never written again."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from analysis.volume import Volume
from dicom_node import __version__
from dicom_node.config import Config
from dicom_node.demo import WEIGHTS
from dicom_node.intake.reception import Reception
from dicom_node.intake.source import Source
from dicom_node.service.retention import Retention
from dicom_node.store.accounts import Accounts
from dicom_node.store.roles import Role
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from models.recipes import RECIPES
from tests.stored.contents import NOW, PASSWORD, contents
from tests.support import survival
from tests.support.bench import MODEL, Bench
from tests.support.clinical import WOMAN, labs_oru
from tests.support.cohorts import simulated_table
from tests.support.pancreatitis import pancreatitis_table
from tests.support.scans import phantom, saved, slices_of
from tests.support.stages import staged_table

CONFIG = """data_dir = "data"
allow_test_material = true
destinations = [{ name = "pacs", ae_title = "PACS", host = "127.0.0.1", port = 104 }]
listener = { quiet_seconds = 0 }
retention = { image_days = 0 }
"""


def hepanode(*arguments):
    subprocess.run([sys.executable, "-m", "dicom_node", *map(str, arguments)], check=True)


def without_noise():
    """So that the summary's pictures compress."""
    image, labels = phantom().image, phantom().labels.array
    means = np.bincount(labels.ravel(), image.array.ravel()) / np.maximum(np.bincount(labels.ravel()), 1)
    means[0] = -80
    return image.with_array(np.where(image.array < -500, -1000, means[labels]).astype(np.int16))


def data_folder(folder, scratch):
    """Job 1 has a revised report on its way, and its images are gone. Job 2 is queued."""
    (folder / "hepanode.toml").write_text(CONFIG)
    bench = Bench(folder, NOW)
    with open_store(Config.read(folder / "hepanode.toml"), lambda: bench.now) as store:
        bench.store = store
        Shelf.of(store.config).activate(MODEL)
        Accounts(store).add("sample", Role.OPERATOR, PASSWORD, "setup")
        bench.scan(slices_of(without_noise(), **WOMAN), indications=("he",))
        bench.deliver()
        bench.now += 1
        Retention(store).sweep()
        bench.tell(labs_oru())
        reception = Reception(store)
        for path in saved(
            slices_of(Volume.axial(np.ones((3, 8, 8), np.int16), (5, 1, 1))), scratch
        ).iterdir():
            reception.receive(path.read_bytes(), Source("PACS", lambda: False))
        reception.queue_ready(by_hand=True)


def trained(folder, scratch):
    """Each kind of model but the ResNet, whose weights are too large to keep here."""
    staged = {
        name: staged_table(scratch / f"{name}.csv", RECIPES[name], 90) for name in ("fibrosis", "child-pugh")
    }
    for name, recipe, table, *options in (
        ("he", "he", simulated_table(scratch / "he.csv", 200, 24, strength=2, flags=True)),
        ("fibrosis", "fibrosis", staged["fibrosis"]),
        ("child-pugh-linear", "child-pugh", staged["child-pugh"], "--learner", "linear"),
        ("child-pugh-forest", "child-pugh", staged["child-pugh"], "--learner", "forest"),
        ("hcc-survival", "hcc-survival", survival.survival_table(scratch / "hcc.csv", 100, 6)),
        ("pancreatitis", "pancreatitis", pancreatitis_table(scratch / "pancreatitis.csv", 150, 24)),
    ):
        hepanode("train", recipe, table, "--out", folder / name, *options)
        for report in ("report.html", "metrics.json"):
            (folder / name / report).unlink()


def extracted(folder, scratch):
    saved(slices_of(AccessionNumber="A1"), scratch / "scans")
    (scratch / "cohort.csv").write_text("accession,he\nA1,1\n")
    hepanode(
        "cohort",
        "extract",
        scratch / "cohort.csv",
        "--images",
        scratch / "scans",
        "--out",
        scratch / "out",
        "--weights",
        WEIGHTS,
    )
    folder.mkdir()
    for table in scratch.glob("out/features*.csv"):
        shutil.copy(table, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as other:
        sample = Path(kept)
        data_folder(sample, Path(other, "series"))
        trained(sample / "trained", Path(other))
        extracted(sample / "extracted", Path(other))
        (sample / "contents.json").write_text(json.dumps(contents(sample), indent=1))
        shutil.make_archive(str(Path(__file__).with_name(__version__)), "zip", sample)
