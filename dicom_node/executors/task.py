"""Work that needs the networks, and what runs it."""

import errno
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from analysis.errors import HepanodeError, TryLater, Unavailable
from dicom_node.config import Config
from dicom_node.logs import where

if TYPE_CHECKING:
    from analysis.outliners import Outliner

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Task(Protocol[T_co]):
    def run(self, config: Config, outliner: "Outliner") -> T_co: ...


class Runner(Protocol):
    """Runs one task at a time, for the node."""

    def prepare(self) -> None: ...

    def run(self, task: Task[T]) -> T: ...

    def close(self) -> None:
        """End for good, from any thread. A task under way fails."""


class Executor(Protocol):
    def run_all(self, tasks: Sequence[Task[T]]) -> Iterator[tuple[int, T | HepanodeError]]:
        """Each task's index with its result or its failure, as they finish."""


def timed_out(config: Config) -> TryLater:
    return TryLater(
        f"the analysis was stopped after {config.jobs.timeout_seconds:g} s (jobs.timeout_seconds)"
    )


def guarded(work: Callable[[], T]) -> T | HepanodeError:
    """Any failure as a value that can cross to another process and holds no patient data."""
    try:
        return work()
    except HepanodeError as error:
        return error
    except OSError as error:
        kind = Unavailable if error.errno in (errno.ENOSPC, errno.EDQUOT) else TryLater
        return kind(f"a file could not be read or written: {error.strerror}")
    except Exception as error:  # noqa: BLE001 - a bug costs one attempt, and is reported without its message
        return TryLater(f"a bug stopped the analysis: {where(error)}")
