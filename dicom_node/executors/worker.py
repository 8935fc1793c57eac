"""A process that keeps the networks loaded and runs tasks, and the handle on it."""

import logging
import multiprocessing
import os
import signal
import threading
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from analysis.errors import HepanodeError, SetupError, TryLater, Unavailable
from dicom_node.config import Config
from dicom_node.executors.task import T, Task, guarded, timed_out
from dicom_node.logs import start_logging


class Worker:
    """A crash, a hang or an out-of-memory kill costs one task; the next gets a new process."""

    def __init__(self, config: Config, cores: int | None = None) -> None:
        self._config, self._cores = config, cores
        self._process: BaseProcess | None = None
        self._pipe: Connection
        self._ready = self._closed = False
        self._lock = threading.Lock()

    def _launch(self) -> None:
        """Start the process if there is none, without waiting for it."""
        with self._lock:
            if self._closed:
                raise TryLater("the analysis was stopped")
            if self._process is not None and self._process.is_alive():
                return
            if not os.access(here := Path.cwd(), os.X_OK):  # a spawned process starts by entering it
                raise SetupError(f"This user cannot enter the current folder {here}; run `cd /` first")
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._ready = False
            # Not a daemon, because TotalSegmentator starts processes of its own.
            self._process = context.Process(target=_work, args=(self._config, self._cores, theirs))
            self._process.start()
            theirs.close()

    def prepare(self) -> None:
        self._launch()
        if not self._ready:
            try:
                self._ready = self._reply()
            except HepanodeError:
                self._kill()
                raise

    def run(self, task: Task[T]) -> T:
        try:
            self.prepare()
        except TryLater as error:
            raise Unavailable(str(error)) from error
        try:
            self._pipe.send(task)
        except OSError as error:
            raise TryLater(self._kill()) from error
        result: T = self._reply()
        return result

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _reply(self) -> Any:
        try:
            if not self._pipe.poll(self._config.jobs.timeout_seconds):
                self._kill()
                raise timed_out(self._config)
            reply = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise TryLater(self._kill()) from error
        if isinstance(reply, HepanodeError):
            raise reply
        return reply

    def _kill(self) -> str:
        """Returns how the process ended, in words."""
        with self._lock:
            if self._process is not None:
                self._process.kill()
                self._process.join()
            code = self._process.exitcode if self._process else None
        hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return f"the analysis process ended with status {code}{hint}"


def _work(config: Config, cores: int | None, pipe: Connection) -> None:
    # The parent decides when its worker stops, also when a signal goes to both.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start_logging(logging.WARNING)
    if cores:
        os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # which `thread_count` heeds

    from dicom_node.pipeline import load_networks

    outliner = guarded(partial(load_networks, config))
    if isinstance(outliner, HepanodeError):
        pipe.send(outliner)
        return
    pipe.send(True)
    while True:
        pipe.send(guarded(partial(pipe.recv().run, config, outliner)))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)
