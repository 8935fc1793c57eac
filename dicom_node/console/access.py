"""The door of each page. A route that takes `Viewer` or `Operator` is checked for login, role and CSRF token."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from analysis.errors import HepanodeError
from dicom_node.console.rendering import render
from dicom_node.console.sessions import Session
from dicom_node.console.site import Site
from dicom_node.results.wording import sentence
from dicom_node.store.accounts import Accounts
from dicom_node.store.audit import Action
from dicom_node.store.roles import Role
from dicom_node.store.store import Store

LARGEST_FORM_BYTES = 16_384
Number = Annotated[int, Path(ge=1, lt=2**53)]


class NotLoggedIn(Exception):
    pass


@dataclass(frozen=True)
class Visit:
    site: Site
    session: Session
    form: dict[str, str]

    @property
    def store(self) -> Store:
        return self.site.store

    @property
    def actor(self) -> str:
        return self.session.account.actor

    @property
    def is_operator(self) -> bool:
        return self.session.account.role is Role.OPERATOR

    def page(self, template: str, **values: Any) -> HTMLResponse:
        session = self.session
        message, session.message = session.message, None
        return render(
            template, site=self.site, session=session, message=message, is_operator=self.is_operator, **values
        )

    def audit(self, action: Action, job: int | None, detail: str = "") -> None:
        self.store.audit.record(self.actor, action, job, detail)

    def act(self, then: str, work: Callable[[], str]) -> RedirectResponse:
        """Do something, and show what it says, or why it failed, on the page `then`."""
        try:
            self.session.message = work(), True
        except HepanodeError as problem:
            self.session.message = sentence(str(problem)), False
        return RedirectResponse(then, 303)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _form(request: Request) -> dict[str, str]:
    if request.method != "POST":
        return {}
    # This also guards the login, which has no session to hold a token yet.
    fetched_from, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if fetched_from not in (None, "same-origin") or (
        not fetched_from and origin and origin.partition("://")[2] != request.headers.get("host")
    ):
        raise HTTPException(403, "This form came from another site.")
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > LARGEST_FORM_BYTES:
            raise HTTPException(413, "This form is too large.")
    return dict(parse_qsl(body.decode(errors="replace")))


TheSite = Annotated[Site, Depends(_site)]
Form = Annotated[dict[str, str], Depends(_form)]


def _viewer(request: Request, site: TheSite, form: Form) -> Visit:
    token = request.cookies.get(site.cookie, "")
    session = site.sessions.find(token)
    account = session and Accounts(site.store).named(session.account.name)
    if not (session and account and account.password_hash == session.account.password_hash):
        site.sessions.end(token)
        raise NotLoggedIn
    if request.method == "POST" and not secrets.compare_digest(
        form.get("csrf", "").encode(), session.csrf.encode()
    ):
        raise HTTPException(403, "This form is out of date. Load its page again.")
    session.account, session.last_seen = account, site.store.clock()
    request.state.visit = visit = Visit(site, session, form)
    return visit


Viewer = Annotated[Visit, Depends(_viewer)]


async def _operator(visit: Viewer) -> Visit:
    if not visit.is_operator:
        raise HTTPException(403, "This takes an operator's account.")
    return visit


Operator = Annotated[Visit, Depends(_operator)]
