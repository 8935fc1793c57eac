"""Fit the demo's risk model as a site would its own: `cohort extract`, then `train he`, on generated phantoms."""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.special import expit

from analysis.phantom.dicom import as_dicom, save_series
from analysis.phantom.scan import make_phantom
from dicom_node.demo import MODEL, WEIGHTS
from models.bundle import FILE_NAME

PATIENTS = 150


def generate_cohort(
    folder: Path, patients: int, spacing: tuple[float, float, float] = (3.0, 2.0, 2.0)
) -> Path:
    """Write `scans/` and a cohort sheet. Severity shows in liver and spleen alone, and drives the outcome."""
    random = np.random.default_rng(0)
    rows = []
    for seed in range(patients):
        severity, flags = random.uniform(), random.uniform(size=3) < 0.35
        event = random.uniform() < expit(8 * (severity - 0.65) + flags @ [1.0, 0.5, 0.5])
        ending = (
            "HE"
            if event
            else random.choice(["complete", "death", "transplant", "lost"], p=[0.8, 0.1, 0.03, 0.07])
        )
        names = {"PatientID": f"PHANTOM{seed:04d}", "AccessionNumber": f"{seed:06d}"}
        image = make_phantom(seed, severity, spacing=spacing).image
        save_series(as_dicom(image, datetime(2027, 1, 1), **names), folder / "scans" / f"{seed:04d}")
        days = 730 if ending == "complete" else random.integers(20, 700)
        rows.append([*names.values(), int(event), days, ending, *flags.astype(int)])
    with (folder / "cohort.csv").open("w", newline="") as stream:
        header = "patient_id accession he follow_up_days ended ascites peritonitis variceal_bleeding".split()
        csv.writer(stream).writerows([header, *rows])
    return folder / "cohort.csv"


def hepanode(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "dicom_node", *map(str, arguments)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="leave the cohort, table and report in this folder")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().keep or Path(scratch)
        sheet = generate_cohort(folder, PATIENTS)
        hepanode(
            "cohort", "extract", sheet, "--images", folder / "scans", "--out", folder, "--weights", WEIGHTS
        )
        hepanode("train", "he", folder / "features.csv", "--out", folder / "model")
        shutil.copyfile(folder / "model" / FILE_NAME, MODEL / FILE_NAME)


if __name__ == "__main__":
    main()
