"""Telling systemd how the node is, by the protocol of sd_notify(3)."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
