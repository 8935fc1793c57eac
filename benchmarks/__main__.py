"""Run the benchmarks. They read public scans and stand-in weights from a folder beside the checkout."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from analysis.segmentation.settings import Device
from analysis.threads import thread_count
from benchmarks import radiomics, segmentation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--weights", type=Path, help="default: the stand-ins, widened to the official size")
    parser.add_argument("--device", type=Device, default=Device.CPU)
    options = parser.parse_args()
    shared = options.shared

    print(f"Radiomics, {thread_count()} cores")
    radiomics.show(radiomics.run(shared / "data"))
    print(f"\nSegmentation, {options.device}")
    with tempfile.TemporaryDirectory() as wide:
        if options.weights is None:
            widen = [sys.executable, shared / "tools/widen_weights.py", shared / "standin-weights", wide]
            subprocess.run(widen, check=True)
        scan = shared / "data/ct-noncontrast/dicom"
        segmentation.show(segmentation.run(scan, options.weights or Path(wide), options.device))


if __name__ == "__main__":
    main()
