"""Putting clinical data into the node by hand, and taking a wrong value out of use."""

from pathlib import Path

from analysis.errors import SetupError
from dicom_node.clinical.batch import Batch
from dicom_node.clinical.codes import Codes
from dicom_node.store.audit import Action
from dicom_node.store.store import Store
from models.clinical.sheet import ClinicalSheet, read_clinical_sheet

# The node's own writes wait for a transaction, so a large sheet goes in in several.
ROWS_AT_ONCE = 5000


def import_sheet(store: Store, path: Path, codes: Codes, actor: str) -> tuple[int, ClinicalSheet]:
    """Stores nothing of a sheet that has a problem. Also returns how many values are new or changed."""
    sheet, changed = read_clinical_sheet(path, "sheet", codes.in_sheet), 0
    for start in range(0, len(sheet.entries), ROWS_AT_ONCE):
        with store.database.transaction():
            changed += store.observations.keep(Batch(sheet.entries[start : start + ROWS_AT_ONCE]))
    store.audit.record(actor, Action.IMPORTED, None, f"{changed} clinical value(s)")
    return changed, sheet


def strike_value(store: Store, number: int, actor: str) -> None:
    with store.database.transaction():
        if not store.observations.strike(number):
            raise SetupError(
                f"There is no clinical value {number}; `hepanode clinical show` gives the numbers"
            )
        store.audit.record(actor, Action.STRUCK, None, f"clinical value {number}")


def unmerge(store: Store, patient_id: str, actor: str) -> int:
    with store.database.transaction():
        if not (count := store.observations.unmerge(patient_id)):
            raise SetupError("This ID is merged with no other")
        store.audit.record(actor, Action.STRUCK, None, f"{count} merge(s)")
    return count
