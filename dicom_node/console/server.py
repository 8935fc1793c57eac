"""The node's HTTP port, on loopback. It answers `/healthz`, for monitoring."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from analysis.errors import SetupError
from dicom_node.config import Console


@contextmanager
def serving(settings: Console, is_healthy: Callable[[], bool]) -> Iterator[None]:
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )

    @app.get("/healthz")
    def healthz() -> PlainTextResponse:
        return PlainTextResponse("ok\n") if is_healthy() else PlainTextResponse("not ready\n", 503)

    try:
        listener = socket.create_server(("127.0.0.1", settings.port))
    except OSError as error:
        raise SetupError(
            f"Cannot listen on 127.0.0.1:{settings.port}: {error.strerror}. Check console.port"
        ) from error
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="console")
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
