"""Writing files and folders so that a crash leaves the old state or the new, never half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PREFIX = ".draft-"


def sync(path: Path) -> None:
    """Put a file's content, or a folder's list of names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    """Create a folder and its parents, each of them known to the disk."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def write_file(path: Path, content: bytes, *, cached: bool = True) -> None:
    """Without `cached` the kernel may use the same memory for the next file, which speeds up a long run of them."""
    draft = draft_beside(path)
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
            if not cached:
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync(path.parent)


@contextmanager
def staged_folder(folder: Path, *, may_exist: bool = False) -> Iterator[Path]:
    """Fill a draft that becomes `folder` once whole. With `may_exist`, a writer that came first wins."""
    draft = draft_beside(folder)
    make_folder(draft)
    try:
        yield draft
        for path in (*draft.rglob("*"), draft):
            sync(path)
        try:
            draft.rename(folder)
        except OSError:
            if not (may_exist and folder.is_dir()):
                raise
        sync(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def draft_beside(path: Path) -> Path:
    return path.with_name(DRAFT_PREFIX + secrets.token_hex(8))
