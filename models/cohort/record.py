"""What one row of a cohort sheet or feature table says about a patient."""

from dataclasses import dataclass, field

from models.cohort.endings import Ending


@dataclass(frozen=True)
class Record:
    """One row. An empty string and None are unknown."""

    line: int
    patient_id: str
    accession: str
    study_uid: str
    centre: str
    outcome: bool | None
    days: float | None
    ended: Ending | None
    age: float | None
    sex: str | None
    flags: dict[str, bool | None]
    corrected_masks: str
    stage: int | None = None
    # The clinical amounts that are known, each in its fact's first unit.
    amounts: dict[str, float] = field(default_factory=dict)
