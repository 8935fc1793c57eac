"""Logging that never holds a patient's name or ID."""

import logging
import traceback
import warnings
from pathlib import Path

# These quote DICOM values in their messages.
TALKATIVE = ("pydicom", "pynetdicom", "highdicom")


def silence_libraries() -> None:
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", module=name)


def start_logging(level: int) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("dicom_node").setLevel(level)
    # It warns whenever a tick outlasts its interval, which a slow PACS makes routine.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    silence_libraries()


def where(error: BaseException) -> str:
    """An unexpected exception's type and place. Its message is left out, since it may quote a header."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    return f"{type(error).__name__} at " + " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)
