"""Starting and stopping the node's parts in the right order."""

import gc
import logging
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from dicom_node.clock import Clock
from dicom_node.config import Config
from dicom_node.executors.cluster import ClusterRunner
from dicom_node.executors.worker import Worker
from dicom_node.intake.reception import LONGEST_ARRIVAL, Reception
from dicom_node.logs import where
from dicom_node.network.listener import listening
from dicom_node.operations.readiness import check_ports, check_setup, check_weights
from dicom_node.service.dispatcher import Dispatcher
from dicom_node.service.notify import notify
from dicom_node.service.outbox import Outbox, note_report
from dicom_node.service.retention import STRANDED_DAYS, Retention
from dicom_node.service.reviser import Reviser
from dicom_node.service.sources import clinical_sources
from dicom_node.store.folders import DataFolder
from dicom_node.store.store import Store, open_store

log = logging.getLogger(__name__)

TICK_SECONDS, CHORE_SECONDS = 0.25, 2.0


def stop_signal() -> threading.Event:
    """Set by SIGINT or SIGTERM from now on."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


@contextmanager
def running(config: Config, clock: Clock) -> Iterator[None]:
    """Inside the block the node listens and its networks are loaded. Leaving it drains the node."""
    check_setup(config)
    with ExitStack() as parts:
        parts.enter_context(DataFolder(config.data_dir).claimed())
        check_ports(config)
        store = parts.enter_context(open_store(config, clock))
        reception, retention = Reception(store), Retention(store, _follow_destinations(store))
        retention.clear_drafts()
        reception.adopt()
        runner = ClusterRunner(config, config.cluster.scheduler) if config.cluster else Worker(config)
        parts.callback(runner.close)
        dispatcher = Dispatcher(store, runner)
        analysis = threading.Thread(target=dispatcher.run, name="dispatcher")

        # Images are taken while the networks load.
        drain_listener = parts.enter_context(
            listening(config, reception.receive, partial(note_report, store))
        )
        if config.console:
            from dicom_node.console.server import serving
            from dicom_node.console.site import Site

            # With a connection of its own, a slow search never holds up an image.
            own = replace(parts.enter_context(open_store(config, clock)), troubles=store.troubles)
            parts.enter_context(serving(Site(config.console, own, analysis.is_alive, check_weights(config))))
            log.info("The console is at %s", config.console.url)
        sources = parts.enter_context(clinical_sources(store, dispatcher.stopping))
        runner.prepare()
        gc.freeze()  # or each full collection would walk all the libraries, and stall everything for 80 ms
        analysis.start()
        parts.callback(_stop_analysis, dispatcher, analysis, 0)

        def queue_ready() -> None:
            if reception.queue_ready():
                dispatcher.wake.set()

        def watch() -> None:
            reception.adopt(LONGEST_ARRIVAL)  # which also shows that reception and database are not stuck
            if analysis.is_alive():
                notify("WATCHDOG=1")

        outboxes = [Outbox(store, destination).send_due for destination in config.active_destinations]
        ticks = dict.fromkeys([queue_ready, Reviser(store).revise_due, *outboxes], TICK_SECONDS)
        with _ticking(
            ticks | dict.fromkeys([retention.sweep, retention.sweep_clinical, watch, *sources], CHORE_SECONDS)
        ):
            listener, shadow = config.listener, ", in shadow mode: nothing is sent" * config.shadow
            log.info(
                "Ready: listening as %s on %s:%d%s", listener.ae_title, listener.host, listener.port, shadow
            )
            notify("READY=1")
            yield
            notify("STOPPING=1")
            log.info("Stopping: work under way gets %g s to finish", config.jobs.drain_seconds)
            deadline = time.monotonic() + config.jobs.drain_seconds
            dispatcher.stopping.set()
            drain_listener(config.jobs.drain_seconds)
            _stop_analysis(dispatcher, analysis, deadline - time.monotonic())
        for send_due in outboxes if time.monotonic() < deadline else ():
            send_due()


def _follow_destinations(store: Store) -> list[str]:
    """Fit what waits to today's config. Returns the destinations that it no longer has."""
    with store.database.transaction():
        stranded = store.deliveries.follow_renames(store.config.destinations)
        for destination in store.config.destinations:
            store.deliveries.drop_unwanted(destination)
    for name in stranded:
        log.error(
            "Results wait for the destination %r, which the config no longer has. "
            "Put it back within %d days of its removal, or they are given up",
            *(name, STRANDED_DAYS),
        )
    return stranded


@contextmanager
def _ticking(tasks: dict[Callable[[], None], float]) -> Iterator[None]:
    """Each task has a thread of its own, so a slow destination delays nothing else."""
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(len(tasks))},
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        timezone=UTC,
    )
    for task, seconds in tasks.items():
        scheduler.add_job(_tick, "interval", [task], seconds=seconds, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()


def _tick(task: Callable[[], None]) -> None:
    try:
        task()
    except Exception as error:  # noqa: BLE001 - the next tick tries again, and APScheduler would log the message
        cause = error if isinstance(error, OSError | sqlite3.OperationalError) else where(error)
        log.error("%s failed: %s", task.__name__, cause)
        time.sleep(CHORE_SECONDS)


def _stop_analysis(dispatcher: Dispatcher, thread: threading.Thread, patience: float) -> None:
    """An analysis that does not finish in time is dropped, and taken up again at the next start."""
    dispatcher.stopping.set()
    dispatcher.wake.set()
    thread.join(max(patience, 0))
    dispatcher.runner.close()
    thread.join()
