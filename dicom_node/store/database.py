"""The SQLite database: one connection, shared by the threads of a process."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import SetupError, Unavailable
from dicom_node.store.schema import MIGRATIONS

BUSY_SECONDS = 30
LEAST_FREE_BYTES = 2**20


class Database:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            # FULL, since a commit backs the acknowledgement of an image.
            for pragma in (
                "journal_mode = WAL",
                "synchronous = FULL",
                "foreign_keys = ON",
                "secure_delete = ON",
            ):
                self._connection.execute(f"PRAGMA {pragma}")
            self._migrate(path)
        except sqlite3.DatabaseError as error:
            # SQLite calls it an I/O error. It is no fault of the set-up, so systemd goes on trying.
            if shutil.disk_usage(path.parent).free < LEAST_FREE_BYTES:
                raise Unavailable(f"the disk of {path.parent} is full; free some of it") from error
            raise SetupError(f"Cannot open the database {path}: {error}") from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def run(self, statement: str, *values: object, **named: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(statement, named or values).fetchall()

    def copy_to(self, path: Path) -> None:
        """A copy as of one moment, which holds up no writer."""
        self.run("VACUUM INTO ?", str(path))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def _migrate(self, path: Path) -> None:
        (version,) = self.run("PRAGMA user_version")[0]
        if version > len(MIGRATIONS):
            raise SetupError(
                f"{path} has schema {version}, from a later Hepanode; this one knows {len(MIGRATIONS)}"
            )
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            with self._connection:  # a step that fails is rolled back whole
                self._connection.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {number};")
