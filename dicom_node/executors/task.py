"""Work that needs the networks, and what runs it."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from analysis.errors import HepanodeError, TryLater
from dicom_node.config import Config
from dicom_node.logs import where

if TYPE_CHECKING:
    from analysis.outliners import Outliner

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Task(Protocol[T_co]):
    def run(self, config: Config, outliner: "Outliner") -> T_co: ...


class Executor(Protocol):
    def run_all(self, tasks: Sequence[Task[T]]) -> Iterator[tuple[int, T | HepanodeError]]:
        """Each task's index with its result or its failure, as they finish."""


def guarded(work: Callable[[], T]) -> T | HepanodeError:
    """Any failure as a value that can cross to another process and holds no patient data."""
    try:
        return work()
    except HepanodeError as error:
        return error
    except OSError as error:
        return TryLater(f"a file could not be read or written: {error.strerror}")
    except Exception as error:  # noqa: BLE001 - a bug costs one attempt, and is reported without its message
        return TryLater(f"a bug stopped the analysis: {where(error)}")
