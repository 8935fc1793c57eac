"""Installing weights from folders or zip files."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from analysis.disk import DRAFT_PREFIX, make_folder, sync
from analysis.errors import SetupError
from analysis.scan_kinds import Modality
from analysis.segmentation.tasks import TASKS
from analysis.segmentation.weights import FILES, Weights

LARGEST_FILE_BYTES = 4 * 2**30
DEEPEST = 3


def install_weights(sources: Sequence[Path], root: Path, modality: Modality = Modality.CT) -> Weights:
    """Copy one modality's networks into `root`. What is there is replaced only once all have loaded."""
    from analysis.segmentation.checkpoint import load_network

    parts = TASKS[modality].parts
    make_folder(root)
    with tempfile.TemporaryDirectory(dir=root, prefix=DRAFT_PREFIX) as name, ExitStack() as archives:
        draft = Path(name)
        zips = [path for source in sources for path in _zips_in(source)]
        try:
            opened = [archives.enter_context(zipfile.ZipFile(path)) for path in zips]
            for part in parts:
                for file in FILES:
                    _copy(part.folder / file, sources, opened, draft)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise SetupError(
                f"One of {', '.join(map(str, zips))} is not a whole zip file: {error}"
            ) from error
        weights = Weights.open(draft, modality)
        for part in parts:
            load_network(weights, part)
        for part in parts:
            if (root / part.name).exists():
                (root / part.name).rename(draft / f"old-{part.task}")
            (draft / part.name).rename(root / part.name)
    sync(root)
    return Weights.open(root, modality)


def _zips_in(source: Path) -> list[Path]:
    if not source.exists():
        raise SetupError(f"{source} does not exist")
    return sorted(source.glob("Dataset*.zip")) if source.is_dir() else [source]


def _copy(wanted: Path, sources: Sequence[Path], archives: list[zipfile.ZipFile], draft: Path) -> None:
    """Only the known file names are taken, so nothing in an archive decides where it is written."""
    target = draft / wanted
    make_folder(target.parent)
    # A source may be a network's own folder, their parent, or a home such as ~/.totalsegmentator.
    files = [source.parent / wanted for source in sources if source.name == wanted.parts[0]]
    files += [
        path
        for source in sources
        for depth in range(DEEPEST)
        for path in source.glob("*/" * depth + str(wanted))
    ]
    members = [(a, m) for a in archives for m in a.infolist() if f"/{m.filename}".endswith(f"/{wanted}")]
    if files and files[0].is_file():
        shutil.copyfile(files[0], target)
    elif members:
        archive, member = members[0]
        if member.file_size > LARGEST_FILE_BYTES:
            raise SetupError(
                f"{wanted} unpacks to {member.file_size:,} bytes; the limit is {LARGEST_FILE_BYTES:,}"
            )
        with archive.open(member) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    else:
        raise SetupError(f"{wanted} is in none of {', '.join(map(str, sources))}")
    sync(target)
