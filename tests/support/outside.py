"""Programs by other makers that judge our output. `scripts/install-checkers` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PIXELMED = Path("/usr/share/java/pixelmed.jar")
# pynetdicom puts programs with DCMTK's names into the virtual environment.
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/usr/sbin"


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def program(name):
    found = shutil.which(name, path=SYSTEM_PATH) or shutil.which(name, path=Path(sys.executable).parent)
    return need(found, f"the program {name}")


def run(name, *arguments, check=False):
    done = subprocess.run(
        [program(name), *map(str, arguments)], capture_output=True, timeout=120, check=check
    )
    return (done.stdout + done.stderr).decode(errors="replace")


def errors_in(report):
    return [line for line in report.splitlines() if line.startswith("Error")]


def dciodvfy(path):
    report = run("dciodvfy", path)
    assert any(
        name in report.splitlines()
        for name in ("Segmentation", "EnhancedSR", "SCImage", "EncapsulatedPDF", "KeyObjectSelectionDocument")
    ), report
    return errors_in(report)


def dcentvfy(*paths):
    return errors_in(run("dcentvfy", *paths))


def pixelmed(path):
    need(PIXELMED.exists(), "PixelMed")
    limits = [f"-Djdk.xml.xpath{name}Limit=0" for name in ("ExprOp", "ExprGrp", "TotalOp")]
    report = run("java", *limits, "-cp", PIXELMED, "com.pixelmed.validate.DicomSRValidator", path)
    assert "Found Root Template TID_1500" in report, report
    assert "Root Template Validation Complete" in report, report
    return errors_in(report)
