"""The console's routes together, with what holds for every answer."""

import logging
import sqlite3
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from analysis.errors import HepanodeError
from dicom_node.console.access import NotLoggedIn
from dicom_node.console.pages import audit, findings, login, models, monitoring, overview, studies, study
from dicom_node.console.rendering import TEMPLATES, render
from dicom_node.console.site import Site
from dicom_node.logs import where

log = logging.getLogger(__name__)

ROUTERS = [part.router for part in (login, monitoring, overview, studies, study, findings, models, audit)]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def build_app(site: Site) -> ASGIApp:
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.site = site
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_exception_handler(NotLoggedIn, lambda *_: RedirectResponse("/login", 303))
    for kind in (HTTPException, RequestValidationError, HepanodeError, sqlite3.OperationalError, Exception):
        app.add_exception_handler(kind, _error_page)
    for name in TEMPLATES.list_templates():  # so that no visitor waits for one to compile
        TEMPLATES.get_template(name)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, with_headers)

    return guarded


def _error_page(request: Request, error: Exception) -> Response:
    visit = getattr(request.state, "visit", None)
    if isinstance(error, HTTPException):
        status, words = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, words = 404, "Not Found"
    elif isinstance(error, sqlite3.OperationalError) or (visit and isinstance(error, HepanodeError)):
        status, words = 503, str(error)
    else:
        status, words = 500, "This is a fault in Hepanode. The node's log says where."
        log.error("A page failed: %s", where(error))
    response: Response = (
        visit.page("error", words=words) if visit else render("error", session=None, words=words)
    )
    response.status_code = status
    return response
