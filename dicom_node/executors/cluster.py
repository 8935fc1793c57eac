"""Running tasks on a Dask cluster whose workers see the same files under the same paths."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from analysis.errors import HepanodeError, SetupError, TryLater
from dicom_node.config import Config
from dicom_node.executors.task import T, Task, guarded
from dicom_node.logs import silence_libraries

if TYPE_CHECKING:
    from analysis.outliners import Outliner

CONNECT_SECONDS = 20
# One study already uses every core, so a Dask worker's threads take turns.
_turn = threading.Lock()


@dataclass(frozen=True)
class ClusterExecutor:
    config: Config
    scheduler: str

    def run_all(self, tasks: Sequence[Task[T]]) -> Iterator[tuple[int, T | HepanodeError]]:
        try:
            from distributed import Client, KilledWorker, as_completed
        except ImportError as error:
            raise SetupError(
                "A cluster needs Dask; in the checkout, run `pip install '.[cluster]'`"
            ) from error
        try:
            with Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False) as client:
                client.wait_for_workers(1, CONNECT_SECONDS)
                futures = {client.submit(_run, t, self.config, pure=False): i for i, t in enumerate(tasks)}
                for future in as_completed(futures, loop=client.loop):
                    try:
                        result = future.result()
                    except KilledWorker:
                        result = TryLater("it ended every worker that tried it")
                    yield futures.pop(future), result
        except (OSError, ValueError, CancelledError) as error:
            raise TryLater(f"The Dask cluster at {self.scheduler} cannot be used: {error}") from error


def _run(task: Task[T], config: Config) -> T | HepanodeError:
    silence_libraries()
    with _turn:
        return guarded(lambda: task.run(config, _networks(config)))


@lru_cache(1)
def _networks(config: Config) -> "Outliner":
    from dicom_node.pipeline import load_networks

    return load_networks(config)
