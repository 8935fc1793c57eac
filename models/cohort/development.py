"""The patients that a model is developed on, and those held back as an external test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import Declined, SetupError
from analysis.findings import Method
from models.cohort.cohort import Cohort
from models.cohort.table import Table
from models.tables.sheet import key

# With fewer, some inner fold would have none to learn from.
LEAST_EVENTS = 10


@dataclass(frozen=True)
class Development:
    table: Table
    external: Cohort | None = None
    external_name: str | None = None
    population: str | None = None
    criteria: tuple[str, ...] | None = None


def smaller_group(cohort: Cohort) -> int:
    """How many patients have the event or how many are known to be without it, whichever is less."""
    return min(int(cohort.event.sum()), int((~cohort.event & ~cohort.censored).sum()))


def check_enough(cohort: Cohort, what: str, least: int = LEAST_EVENTS) -> None:
    if smaller_group(cohort) < least:
        events, known = int(cohort.event.sum()), int((~cohort.censored).sum())
        raise Declined(
            f"too few events: {what} has {events} patients with the outcome and {known - events} without, "
            f"and needs at least {least} of each"
        )


def check_comparable(table: Table, features: Sequence[str], method: Method | None) -> None:
    """`table` must hold these features, made by `method` as far as both say how they were made."""
    if absent := [name for name in features if not table.cohort.has(name)]:
        raise Declined(f"{table.path} lacks {len(absent)} of the features needed, such as {absent[0]}")
    if table.made_with and method:
        made, needed = table.made_with.method.model_dump(), method.model_dump(exclude_none=True)
        if differences := [
            f"{name} is {made[name]}, not {needed[name]}" for name in needed if made[name] != needed[name]
        ]:
            raise Declined(f"the features of {table.path} were made otherwise: {'; '.join(differences)}")


def by_centre(table: Table, centres: Sequence[str]) -> Development:
    names = [key(patient.record.centre) for patient in table.cohort.patients]
    if unknown := [centre for centre in centres if key(centre) not in names]:
        present = ", ".join(sorted({patient.record.centre for patient in table.cohort.patients} - {""}))
        raise SetupError(
            f"No patient of {table.path} is from the centre {unknown[0]}; it has {present or 'none'}"
        )
    held = np.isin(names, [key(centre) for centre in centres])
    name = f"centre {', '.join(centres)}"
    return Development(
        table.only(~held, f"held back as the external test ({name})"), table.cohort.take(held), name
    )


def by_table(table: Table, external: Table) -> Development:
    """A patient or scan that is in both tables is left out of the development set."""
    check_comparable(external, table.cohort.names, table.made_with.method if table.made_with else None)
    telling = table.cohort.telling_features()
    scans = set(external.cohort.digests(telling))
    # IDs of two tables may collide by chance, such as 1, 2, 3, so they count only where both came from images.
    from_images = table.made_with is not None and external.made_with is not None
    ids = {patient.record.patient_id for patient in external.cohort.patients if from_images}
    both = zip(table.cohort.patients, table.cohort.digests(telling), strict=True)
    own = np.array([patient.record.patient_id not in ids and digest not in scans for patient, digest in both])
    own &= ~table.cohort.among(external.cohort.keys)
    cohort = replace(
        external.cohort.without_lookalikes(table.cohort.names), flag_names=table.cohort.flag_names
    )
    return Development(table.only(own, "also in the external table"), cohort, external.path.name)
