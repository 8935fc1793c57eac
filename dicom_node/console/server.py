"""The console's port."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from analysis.errors import SetupError
from dicom_node.console.app import build_app
from dicom_node.console.site import Site


@contextmanager
def serving(site: Site) -> Iterator[None]:
    settings = site.settings
    config = uvicorn.Config(
        build_app(site),
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.key,
        ssl_keyfile_password="\0",  # or OpenSSL would ask at the terminal
    )
    try:
        config.load()
    except OSError as error:
        raise SetupError(
            f"console: cannot use {settings.certificate} and {settings.key} ({error.strerror}); "
            "they must be readable PEM files, the key without a password"
        ) from error
    if config.ssl:
        config.ssl.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Check console.port"
        ) from error
    # asyncio leaves this out for such a socket, and each answer's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="console")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
