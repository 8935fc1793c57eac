"""Where things lie in the data folder. Names come from row numbers and digests, never from DICOM values."""

import fcntl
import hashlib
import os
import pwd
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from analysis.disk import draft_beside, make_folder
from analysis.errors import SetupError

LOCK = "node.lock"


def safe_name(uid: str) -> str:
    return hashlib.sha256(uid.encode()).hexdigest()[:32]


def user_name(number: int) -> str:
    try:
        return pwd.getpwuid(number).pw_name
    except KeyError:
        return f"'#{number}'"  # as sudo takes it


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

    def results(self, study: int) -> Path:
        return self.root / "results" / str(study)

    def result(self, study: int, version: int) -> Path:
        return self.results(study) / f"v{version}"

    def check_owner(self) -> None:
        """Files that another user leaves here, root included, would lock the node out."""
        if self.root.exists() and (owner := self.root.stat().st_uid) != os.geteuid():
            theirs = user_name(owner)
            raise SetupError(
                f"{self.root} belongs to {theirs}, not to {user_name(os.geteuid())}. Run this with "
                f"`sudo -u {theirs}`, or, if that is not the service's user, hand the folder over with `chown -R`"
            )

    @contextmanager
    def result_draft(self, study: int) -> Iterator[Path]:
        """A place to write a study's next version. It is removed unless it has been published."""
        draft = draft_beside(self.result(study, 0))
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def free_gb(self) -> float:
        return shutil.disk_usage(self.root).free / 1e9

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep a second node out. The kernel drops the lock however the process ends."""
        self.check_owner()
        make_folder(self.root)
        self.root.chmod(0o700)
        with (self.root / LOCK).open("a") as handle:
            # `is_claimed` holds the lock for an instant, which must not look like a node.
            for _ in range(10):
                if _lock(handle, fcntl.LOCK_EX):
                    yield
                    return
                time.sleep(0.02)
        raise SetupError(f"Another node is already running on {self.root}")

    def is_claimed(self) -> bool:
        if not (self.root / LOCK).exists():
            return False
        with (self.root / LOCK).open() as handle:
            return not _lock(handle, fcntl.LOCK_SH)


def _lock(handle: TextIO, mode: int) -> bool:
    try:
        fcntl.flock(handle, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
