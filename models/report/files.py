"""Writing a report and its metrics."""

import json
from pathlib import Path
from typing import Any

from analysis.disk import make_folder, write_file
from models.bundle import REPORT_FILE
from models.report.blocks import Page


def write_report(page: Page, metrics: dict[str, Any], folder: Path) -> list[str]:
    """Returns what to tell the user."""
    make_folder(folder)
    write_file(folder / REPORT_FILE, page.html())
    write_file(folder / "metrics.json", json.dumps(metrics | {"warnings": page.warnings}, indent=1).encode())
    return [f"Wrote {folder / 'report.html'} and {folder / 'metrics.json'}", *page.warnings, page.lead]
