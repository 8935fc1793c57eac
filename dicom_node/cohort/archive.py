"""Finding the sheet's studies in a folder of images, however it is laid out."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from analysis.errors import Declined, SetupError
from analysis.series.files import read_instance, text
from models.cohort.record import Record


@dataclass
class Archive:
    """Each study must have a folder to itself, so one file of each folder tells whose it is."""

    folders: dict[str, list[Path]] = field(default_factory=dict)
    by_accession: dict[str, set[str]] = field(default_factory=dict)

    @classmethod
    def index(cls, root: Path) -> "Archive":
        if not root.is_dir():
            raise SetupError(f"{root} is not a folder")
        archive = cls()
        for folder, children, names in os.walk(root.absolute()):
            children[:] = [name for name in children if not name.startswith(".")]
            if instance := next(
                filter(None, (read_instance(Path(folder, name)) for name in sorted(names))), None
            ):
                uid = text(instance.header, "StudyInstanceUID")
                archive.folders.setdefault(uid, []).append(Path(folder))
                archive.by_accession.setdefault(
                    text(instance.header, "AccessionNumber").casefold(), set()
                ).add(uid)
        return archive

    def studies_of(self, record: Record) -> set[str]:
        if record.study_uid:
            return {record.study_uid} & self.folders.keys()
        return self.by_accession.get(record.accession.casefold(), set())

    def folder_of(self, record: Record) -> Path:
        uids = self.studies_of(record)
        if not uids:
            raise Declined("its images are not in the folder, or share a folder with another study")
        if len(uids) > 1:
            raise Declined(f"{len(uids)} studies have this accession number; give the study UID")
        return Path(os.path.commonpath(self.folders[next(iter(uids))]))
