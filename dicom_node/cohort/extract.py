"""Measuring every study of a cohort sheet. Each outcome is cached, so a second run does only what is left."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from analysis.disk import make_folder, write_file
from analysis.errors import Declined, HepanodeError, SetupError
from analysis.findings import Method
from dicom_node.cohort.archive import Archive
from dicom_node.cohort.study import Extracted, Extraction
from dicom_node.config import Config
from dicom_node.executors.task import Executor
from models.cohort.sheet import CohortSheet
from models.cohort.table import LEAST_PAIRS

PERTURBED_STUDIES = 30


def extract(
    sheet: CohortSheet,
    archive: Archive,
    method: Method,
    config: Config,
    executor: Executor,
    out: Path,
    progress: Callable[[int, int], None],
) -> list[Extracted]:
    """One outcome for each record, in the sheet's order."""
    make_folder(cache := out / "cache")
    records = sheet.records
    outcomes: dict[int, Extracted] = {}
    folders: dict[int, Path] = {}
    for row, record in enumerate(records):
        try:
            folders[row] = archive.folder_of(record)
        except Declined as reason:
            outcomes[row] = Extracted(excluded=str(reason))

    enough_corrected = sum(bool(record.corrected_masks) for record in records) >= LEAST_PAIRS
    to_perturb = [] if enough_corrected and not method.drawn else list(folders)[:PERTURBED_STUDIES]
    waiting: list[tuple[int, Extraction, Path]] = []
    for row, folder in folders.items():
        (uid,) = archive.studies_of(records[row])
        task = Extraction(
            sheet.recipe.name,
            out.absolute(),
            uid,
            folder,
            method,
            sheet.masks_of(records[row]),
            row in to_perturb,
        )
        path = cache / f"{task.key(config)}.json"
        with suppress(SetupError):  # absent or damaged
            outcomes[row] = Extracted.read(path)
        if row not in outcomes:
            waiting.append((row, task, path))

    progress(len(outcomes), len(records))
    for index, outcome in executor.run_all([task for _, task, _ in waiting]) if waiting else ():
        row, _, path = waiting[index]
        if isinstance(outcome, SetupError):
            raise outcome
        if isinstance(outcome, HepanodeError):
            outcomes[row] = Extracted(excluded=f"{outcome}; a second run will try it again")
        else:
            write_file(path, outcome.to_json())
            outcomes[row] = outcome
        progress(len(outcomes), len(records))
    return [outcomes[row] for row in range(len(records))]
