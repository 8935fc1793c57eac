"""`hepanode serve`."""

import logging
import os
import signal
import threading
import time

from dicom_node.cli.options import ConfigFile, load_config
from dicom_node.logs import start_logging


def serve(config: ConfigFile) -> None:
    """Run the node: receive CT, and send the results back."""
    settings = load_config(config)
    from dicom_node.service.node import running

    os.umask(0o077)
    start_logging(logging.INFO)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with running(settings, time.time):
        stop.wait()
