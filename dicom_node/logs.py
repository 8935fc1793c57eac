"""Logging that never holds a patient's name or ID."""

import json
import logging
import os
import sys
import traceback
import warnings
from pathlib import Path

# These quote patients' data in their messages.
TALKATIVE = ("pydicom", "pynetdicom", "highdicom", "hl7", "httpx")
PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}
TIME = "%Y-%m-%dT%H:%M:%S%z"


def silence_libraries() -> None:
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module=name)


class Logfmt(logging.Formatter):
    """One line of key=value pairs. For journald it starts with the priority, and leaves the time out."""

    def format(self, record: logging.LogRecord) -> str:
        journal = "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
        start = (
            f"<{PRIORITIES.get(record.levelno, 2)}>" if journal else f"time={self.formatTime(record, TIME)} "
        )
        job = f" job={record.job}" if hasattr(record, "job") else ""
        message = record.getMessage() + (
            f": {where(error)}" if record.exc_info and (error := record.exc_info[1]) else ""
        )
        return f"{start}level={record.levelname.lower()}{job} msg={json.dumps(message, ensure_ascii=False)}"


def start_logging(level: int, formatter: logging.Formatter | None = None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter or Logfmt())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("dicom_node").setLevel(level)
    # It warns whenever a tick outlasts its interval, which a slow PACS makes routine.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    silence_libraries()


def where(error: BaseException) -> str:
    """An unexpected exception's type and place. Its message is left out, since it may quote a header."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    return f"{type(error).__name__} at " + " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)
