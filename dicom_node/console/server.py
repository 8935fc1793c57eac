"""The node's HTTP port, on loopback. It answers `/healthz` and `/metrics`, for monitoring."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST

from analysis.errors import SetupError
from dicom_node.config import Console
from dicom_node.console.metrics import exposition
from dicom_node.store.store import Store


@contextmanager
def serving(settings: Console, store: Store, is_ready: Callable[[], bool]) -> Iterator[None]:
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )

    @app.get("/healthz")
    def healthz() -> PlainTextResponse:
        problem = "not ready" if not is_ready() else "low on disk" if store.low_on_disk else None
        return PlainTextResponse(f"{problem or 'ok'}\n", 503 if problem else 200)

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(exposition(store), media_type=CONTENT_TYPE_LATEST)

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
