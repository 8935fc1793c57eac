"""Running tasks in worker processes on this host."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from queue import SimpleQueue

from analysis.errors import HepanodeError
from analysis.threads import thread_count
from dicom_node.config import Config
from dicom_node.executors.task import T, Task, guarded
from dicom_node.executors.worker import Worker

# One study keeps this many cores busy, and a worker needs some 3 GB.
CORES_PER_WORKER = 4


@dataclass(frozen=True)
class LocalExecutor:
    """Unlike a process pool, it loses only the one task when a worker crashes or hangs."""

    config: Config
    count: int | None = None

    def run_all(self, tasks: Sequence[Task[T]]) -> Iterator[tuple[int, T | HepanodeError]]:
        count = max(min(self.count or thread_count() // CORES_PER_WORKER, len(tasks)), 1)
        workers = [Worker(self.config, cores=max(thread_count() // count, 1)) for _ in range(count)]
        idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in workers:
            idle.put(worker)

        def run(task: Task[T]) -> T | HepanodeError:
            worker = idle.get()
            try:
                return guarded(lambda: worker.run(task))
            finally:
                idle.put(worker)

        with ThreadPoolExecutor(count) as threads:
            try:
                futures = {threads.submit(run, task): index for index, task in enumerate(tasks)}
                for future in as_completed(futures):
                    yield futures.pop(future), future.result()
            finally:
                for worker in workers:
                    worker.close()
