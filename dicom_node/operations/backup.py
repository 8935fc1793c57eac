"""A copy of the data folder that can take its place."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from analysis.disk import DRAFT_PREFIX, staged_folder
from analysis.errors import SetupError
from dicom_node.store.audit import Action
from dicom_node.store.database import Database
from dicom_node.store.folders import DataFolder
from dicom_node.store.store import Store
from dicom_node.store.studies import State


def back_up(store: Store, out: Path, actor: str) -> None:
    """The database as of one moment, with its results, the models, and the images that still await an answer."""
    if out.exists():
        raise SetupError(f"{out} exists already; give a new folder")
    with staged_folder(out) as draft:
        copy = DataFolder(draft)
        store.database.copy_to(copy.database)
        with closing(Database(copy.database)) as snapshot:
            snapshot.run(
                "UPDATE studies SET spooled = 0, purged = 1 WHERE state IN (?, ?)",
                State.ANSWERED,
                State.DECLINED,
            )
            for (study,) in snapshot.run("SELECT id FROM studies WHERE spooled"):
                _copy(store.folder.images(study), copy.images(study))
            for study, version in snapshot.run("SELECT study, version FROM results"):
                _copy(store.folder.result(study, version), copy.result(study, version))
        _copy(store.folder.models, copy.models)
        if (weights := store.config.weights_dir).is_relative_to(store.folder.root):
            _copy(weights, draft / weights.relative_to(store.folder.root))
    store.audit.record(actor, Action.BACKED_UP, None, str(out.absolute()))


def _copy(source: Path, target: Path) -> None:
    """Unlike `copytree` it stops at the first fault, such as a full disk."""
    with suppress(FileNotFoundError):  # retention got there first, so it is no longer needed
        if not source.is_dir():
            shutil.copy2(source, target)
            return
        target.mkdir(parents=True, exist_ok=True)
        for path in source.iterdir():
            if not path.name.startswith(DRAFT_PREFIX):
                _copy(path, target / path.name)
