"""The append-only record of what was received, sent, changed and deleted, and by whom."""

import getpass
import os
from dataclasses import dataclass
from enum import StrEnum

from dicom_node.clock import Clock
from dicom_node.store.database import Database

NODE = "node"


class Action(StrEnum):
    RECEIVED = "received"
    ANSWERED = "answered"
    REVISED = "revised"
    IMPORTED = "imported"
    STRUCK = "struck out"
    VIEWED = "viewed"
    LISTED = "listed"
    DOWNLOADED = "downloaded"
    EXPORTED = "exported"
    ENTERED = "entered"
    LOGGED_IN = "logged in"
    LOGIN_REFUSED = "login refused"
    LOGGED_OUT = "logged out"
    ECHOED = "echoed"
    ACCOUNT = "account changed"
    SENT = "sent"
    COMMITTED = "committed"
    RETRIED = "retried"
    RESENT = "resent"
    RETRACTED = "retracted"
    ACTIVATED = "activated"
    BACKED_UP = "backed up"
    DELETED = "deleted"
    ERASED = "erased"


def operator() -> str:
    """The person at the command line, also behind sudo."""
    return f"user {os.environ.get('SUDO_USER') or getpass.getuser()}"


@dataclass(frozen=True)
class Audit:
    database: Database
    clock: Clock

    def record(self, actor: str, action: Action, job: int | None, detail: str = "") -> None:
        self.database.run(
            "INSERT INTO audit (time, actor, action, job, detail) VALUES (?, ?, ?, ?, ?)",
            *(self.clock(), actor, action, job, detail),
        )
