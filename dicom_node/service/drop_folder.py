"""Taking in the clinical sheets that are put into a folder."""

import logging
import math
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from analysis.errors import Declined, SetupError
from dicom_node.clinical.codes import Codes
from dicom_node.clock import DAY, local_time
from dicom_node.operations.clinical import import_sheet
from dicom_node.store.store import Store

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
TAKEN, REFUSED = "taken", "refused"
# A file that is still being copied could end in the middle of a number.
UNCHANGED_SECONDS = 10


@dataclass
class DropFolder:
    """A file's name may be a patient's, and its problems quote its cells, so neither is logged."""

    store: Store
    folder: Path
    codes: Codes
    _seen: dict[tuple[Path, int, int], float] = field(default_factory=dict)

    def take_files(self) -> None:
        now, paths = self.store.clock(), self.folder.iterdir()
        sheets = (p for p in paths if p.suffix.lower() in SUFFIXES and p.name[0] not in ".~" and p.is_file())
        states = sorted(
            ((p, p.stat().st_size, p.stat().st_mtime_ns) for p in sheets), key=lambda state: state[2]
        )
        self._seen = {state: self._seen.get(state, now) for state in states}
        for state, since in self._seen.items():
            if now - since >= UNCHANGED_SECONDS:
                try:
                    self._take(state[0])
                except OSError as error:  # its message would name the file
                    log.error(
                        "A clinical sheet stays in the drop folder until it changes: %s", error.strerror
                    )
                    self._seen[state] = math.inf
        for day in (day for name in (TAKEN, REFUSED) for day in self.folder.glob(f"{name}/[0-9]*")):
            if day.name < f"{local_time(now - self.store.config.retention.clinical_days * DAY):%Y-%m-%d}":
                shutil.rmtree(day)

    def _take(self, path: Path) -> None:
        try:
            changed, _ = import_sheet(self.store, path, self.codes, "drop folder")
        except (Declined, SetupError, PermissionError) as problem:
            moved = self._move(path, REFUSED)
            moved.with_name(f"{moved.name}.problems").write_text(f"{problem}\n")
            log.warning("Refused a clinical sheet; its problems are beside it in %s", moved.parent)
        else:
            self._move(path, TAKEN)
            log.info("Took a clinical sheet with %d new or changed value(s)", changed)

    def _move(self, path: Path, where: str) -> Path:
        now = local_time(self.store.clock())
        day = self.folder / where / f"{now:%Y-%m-%d}"
        day.mkdir(parents=True, exist_ok=True)
        return path.rename(day / f"{now:%H%M%S} {path.name[-200:]}")
