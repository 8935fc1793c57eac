"""Where things lie in the data folder. Names come from row numbers and digests, never from DICOM values."""

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from analysis.disk import make_folder
from analysis.errors import SetupError


def safe_name(uid: str) -> str:
    return hashlib.sha256(uid.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "hepanode.db"

    @property
    def models(self) -> Path:
        return self.root / "models"

    def images(self, study: int) -> Path:
        return self.root / "spool" / str(study)

    def image(self, study: int, sop_uid: str) -> Path:
        return self.images(study) / f"{safe_name(sop_uid)}.dcm"

    def result(self, study: int, version: int) -> Path:
        return self.root / "results" / str(study) / f"v{version}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep a second node out. The kernel drops the lock however the process ends."""
        make_folder(self.root)
        with (self.root / "node.lock").open("a") as handle:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise SetupError(f"Another node is already running on {self.root}") from error
            yield
