"""Keys by which a model recognises its training patients in a later table, and which name nobody."""

import hmac
import secrets

from platformdirs import user_state_path

from analysis.disk import make_folder, write_file
from dicom_node.cohort.study import Measured


def own_secret() -> bytes:
    """It stays with this account. Keys travel in the model, and trying all IDs would undo a plain digest."""
    path = user_state_path("hepanode") / "cohort-secret"
    if not path.exists():
        make_folder(path.parent)
        write_file(path, secrets.token_bytes(32))
    return path.read_bytes()


def patient_key(secret: bytes, found: Measured) -> str:
    """The part before the hyphen tells which secret made it. Letters keep a spreadsheet from reading a number."""

    def digest(text: str) -> str:
        return hmac.new(secret, text.encode(), "sha256").hexdigest()

    return f"k{digest('')[:6]}-{digest(f'{found.patient_id} {found.born}')[:16]}" if found.patient_id else ""
