"""`hepanode serve`."""

import logging
import os
import time

from dicom_node.cli.options import ConfigFile, load_config
from dicom_node.logs import start_logging


def serve(config: ConfigFile) -> None:
    """Run the node: receive CT, and send the results back."""
    settings = load_config(config)
    from dicom_node.service.node import running, stop_signal

    os.umask(0o077)
    start_logging(logging.INFO)
    stop = stop_signal()
    with running(settings, time.time):
        stop.wait()
