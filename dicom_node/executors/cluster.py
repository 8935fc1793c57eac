"""Running tasks on a Dask cluster whose workers see the same files under the same paths."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from analysis.errors import HepanodeError, SetupError, TryLater, Unavailable
from dicom_node.config import Config
from dicom_node.executors.task import T, Task, guarded, timed_out
from dicom_node.logs import silence_libraries

if TYPE_CHECKING:
    from analysis.outliners import Outliner

CONNECT_SECONDS, POLL_SECONDS = 20, 0.2
# One study already uses every core, so a Dask worker's threads take turns.
_turn = threading.Lock()


@dataclass(frozen=True)
class ClusterRunner:
    config: Config
    scheduler: str
    closed: threading.Event = field(default_factory=threading.Event)

    def prepare(self) -> None:
        """The cluster need not be up yet; studies wait for it."""
        _dask()

    def close(self) -> None:
        self.closed.set()

    def run(self, task: Task[T]) -> T:
        deadline = time.monotonic() + self.config.jobs.timeout_seconds
        with self.connected() as client:
            future = client.submit(_run, task, self.config, pure=False)
            while not future.done():
                if self.closed.wait(POLL_SECONDS) or time.monotonic() > deadline:
                    raise timed_out(self.config)
            result: T | HepanodeError = _result_of(future)
        if isinstance(result, HepanodeError):
            raise result
        return result

    def run_all(self, tasks: Sequence[Task[T]]) -> Iterator[tuple[int, T | HepanodeError]]:
        with self.connected() as client:
            futures = {client.submit(_run, task, self.config, pure=False): i for i, task in enumerate(tasks)}
            for future in _dask().as_completed(futures, loop=client.loop):
                yield futures.pop(future), _result_of(future)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        security, tls = None, self.config.tls
        if tls and self.scheduler.startswith("tls://"):
            files = {
                "tls_ca_file": tls.trusted,
                "tls_client_cert": tls.certificate,
                "tls_client_key": tls.key,
            }
            security = _dask().Security(
                require_encryption=True, **{name: str(path) for name, path in files.items()}
            )
        try:
            with _dask().Client(
                self.scheduler, timeout=CONNECT_SECONDS, security=security, set_as_default=False
            ) as client:
                client.wait_for_workers(1, CONNECT_SECONDS)
                yield client
        except (OSError, ValueError, CancelledError) as error:
            raise Unavailable(f"the Dask cluster at {self.scheduler} cannot be used: {error}") from error


def _dask() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise SetupError("A cluster needs Dask; in the checkout, run `pip install '.[cluster]'`") from error
    return distributed


def _result_of(future: Any) -> Any:
    try:
        return future.result()
    except _dask().KilledWorker:
        return TryLater("it ended every worker that tried it")


def _run(task: Task[T], config: Config) -> T | HepanodeError:
    silence_libraries()
    os.umask(0o077)
    with _turn:
        return guarded(lambda: task.run(config, _networks(config)))


@lru_cache(1)
def _networks(config: Config) -> "Outliner":
    from dicom_node.pipeline import load_networks

    return load_networks(config)
