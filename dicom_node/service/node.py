"""Starting and stopping the node's parts in the right order."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from analysis.errors import SetupError
from analysis.radiomics.settings import Engine
from analysis.segmentation.weights import Weights
from dicom_node.clock import Clock
from dicom_node.config import Config
from dicom_node.executors.worker import Worker
from dicom_node.intake.reception import Reception
from dicom_node.network.listener import listening
from dicom_node.service.dispatcher import Dispatcher, active_models
from dicom_node.service.outbox import Outbox
from dicom_node.store.database import Database
from dicom_node.store.folders import DataFolder
from dicom_node.store.results import Results
from dicom_node.store.shelf import refuse_test_material
from dicom_node.store.studies import Studies

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25


def check_setup(config: Config) -> None:
    for name, peers in (("senders", config.senders), ("destinations", config.destinations)):
        if not peers:
            raise SetupError(f"{name}: the config needs at least one [[{name}]] entry")
    weights = Weights.open(config.weights_dir)
    refuse_test_material(
        f"The set of weights in {weights.root}",
        test_only=weights.test_only,
        allowed=config.allow_test_material,
    )
    active_models(config)
    if config.radiomics.engine is Engine.PYRADIOMICS:
        from analysis.radiomics import library

        library.import_pyradiomics()


@contextmanager
def running(config: Config, clock: Clock) -> Iterator[None]:
    """Inside the block the node listens and its networks are loaded."""
    check_setup(config)
    folder = DataFolder(config.data_dir)
    with ExitStack() as parts:
        parts.enter_context(folder.claimed())
        database = parts.enter_context(closing(Database(folder.database)))
        studies, results = Studies(database, clock), Results(database, clock)
        for name in results.follow_renames(config.destinations):
            log.error("Results wait for the destination %r, which the config no longer has", name)
        reception = Reception(folder, studies, results, config.listener.quiet_seconds)
        worker = Worker(config)
        parts.callback(worker.close)
        worker.launch()

        dispatcher = Dispatcher(config, folder, studies, results, worker)
        thread = threading.Thread(target=dispatcher.run, name="dispatcher")
        # Images are taken while the networks load.
        parts.enter_context(listening(config.listener, config.senders, reception.receive))
        if config.console:
            from dicom_node.console.server import serving

            parts.enter_context(serving(config.console, thread.is_alive))
        worker.wait_until_ready()
        thread.start()
        parts.callback(_stop_analysis, dispatcher, thread)

        def queue_quiet() -> None:
            if reception.queue_quiet():
                dispatcher.wake.set()

        outboxes = [Outbox(config, destination, folder, results) for destination in config.destinations]
        parts.enter_context(_ticking([queue_quiet, *(outbox.send_due for outbox in outboxes)]))
        listener = config.listener
        log.info("Ready: listening as %s on %s:%d", listener.ae_title, listener.host, listener.port)
        yield


@contextmanager
def _ticking(tasks: list[Callable[[], None]]) -> Iterator[None]:
    """Each task has a thread of its own, so a slow destination delays nothing else."""
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(len(tasks))},
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        timezone=UTC,
    )
    for task in tasks:
        scheduler.add_job(task, "interval", seconds=TICK_SECONDS, next_run_time=datetime.now(UTC))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()


def _stop_analysis(dispatcher: Dispatcher, thread: threading.Thread) -> None:
    """An analysis under way is dropped; its study is taken up again at the next start."""
    dispatcher.stopping.set()
    dispatcher.wake.set()
    dispatcher.worker.close()
    thread.join()
