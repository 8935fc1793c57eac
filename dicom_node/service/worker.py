"""The process that analyses studies, and the node's handle on it."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TypeVar

from analysis.errors import HepanodeError, TryLater
from dicom_node.clock import local_time
from dicom_node.config import Config
from dicom_node.logs import start_logging, where
from dicom_node.request import Outcome, Request

T = TypeVar("T")
READY = "ready"


class Worker:
    """Keeps the networks loaded. A crash, a hang or an out-of-memory kill costs one attempt."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._process: BaseProcess | None = None
        self._pipe: Connection
        self._ready = False

    def launch(self) -> None:
        """Start the process if there is none, without waiting for it."""
        if self._process is not None and self._process.is_alive():
            return
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._ready = False
        # Not a daemon, because TotalSegmentator starts processes of its own.
        self._process = context.Process(target=_work, args=(self._config, theirs), name="hepanode-worker")
        self._process.start()
        theirs.close()

    def wait_until_ready(self) -> None:
        self.launch()
        if not self._ready:
            try:
                self._ready = self._reply(str) == READY
            except HepanodeError:
                self.kill()
                raise

    def answer(self, request: Request) -> Outcome:
        self.wait_until_ready()
        try:
            self._pipe.send(request)
        except OSError as error:
            raise TryLater(self._death()) from error
        return self._reply(Outcome)

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()

    def _reply(self, expected: type[T]) -> T:
        seconds = self._config.jobs.timeout_seconds
        try:
            if not self._pipe.poll(seconds):
                self.kill()
                raise TryLater(f"the analysis was stopped after {seconds:g} s (jobs.timeout_seconds)")
            reply = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise TryLater(self._death()) from error
        if isinstance(reply, expected):
            return reply
        raise reply

    def _death(self) -> str:
        self.kill()
        code = self._process.exitcode if self._process else None
        hint = ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return f"the analysis process ended with status {code}{hint}"


def _work(config: Config, pipe: Connection) -> None:
    # The node decides when its worker stops, also when a signal goes to both.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_end_with_node, daemon=True).start()
    start_logging(logging.WARNING)

    from dicom_node.answer import answer_study
    from dicom_node.pipeline import load_networks

    outliner = _guarded(lambda: load_networks(config))
    if isinstance(outliner, HepanodeError):
        pipe.send(outliner)
        return
    pipe.send(READY)
    while True:
        request = pipe.recv()
        pipe.send(_guarded(lambda: answer_study(request, config, outliner, local_time(time.time()))))  # noqa: B023


def _guarded(work: Callable[[], T]) -> T | HepanodeError:
    try:
        return work()
    except HepanodeError as error:
        return error
    except OSError as error:
        return TryLater(f"a file could not be read or written: {error.strerror}")
    except Exception as error:  # noqa: BLE001 - a bug costs one attempt, and is reported without its message
        return TryLater(f"a bug stopped the analysis: {where(error)}")


def _end_with_node() -> None:
    node = multiprocessing.parent_process()
    if node is not None:
        node.join()
        os._exit(1)
