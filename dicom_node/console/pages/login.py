"""Logging in and out."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from dicom_node.console.access import Form, TheSite, Viewer
from dicom_node.console.rendering import render
from dicom_node.console.sessions import ATTEMPT_SECONDS
from dicom_node.console.site import Site
from dicom_node.store.accounts import Accounts
from dicom_node.store.audit import Action

router = APIRouter()


@router.get("/login")
def login_page(request: Request, site: TheSite) -> Response:
    # No redirect while a session is open, or two idle tabs would keep it open for each other.
    token = request.cookies.get(site.cookie)
    return _page(site, 200, None, was_in=token is not None, is_in=bool(site.sessions.find(token or "")))


@router.get("/still-here", status_code=204)
def still_here(visit: Viewer) -> None:
    """The page says this while someone types or scrolls in it."""


@router.post("/login")
def log_in(request: Request, site: TheSite, form: Form) -> Response:
    accounts, audit = Accounts(site.store), site.store.audit
    who = {
        "name": form.get("name", "").strip().lower()[:100],
        "address": request.client.host if request.client else "",
    }
    with site.attempts.turn:
        if not site.attempts.allow(**who):
            return _page(site, 429, f"Too many attempts. Try again in {ATTEMPT_SECONDS // 60} minutes.")
        account = accounts.verified(who["name"], form.get("password", ""))
        if account is None:
            site.attempts.failed(**who)
            # A name that is no account's may be a password in the wrong field.
            known = accounts.named(who["name"])
            detail = f"from {who['address']}" + "; now locked out" * (not site.attempts.allow(**who))
            audit.record(known.actor if known else "console", Action.LOGIN_REFUSED, None, detail)
            return _page(site, 401, "The name or the password is wrong.")
    audit.record(account.actor, Action.LOGGED_IN, None, f"from {who['address']}")
    site.sessions.end(request.cookies.get(site.cookie, ""))
    response = RedirectResponse("/", 303)
    secure = bool(site.settings.certificate)
    response.set_cookie(
        site.cookie, site.sessions.begin(account), httponly=True, samesite="strict", secure=secure
    )
    return response


@router.post("/logout")
def log_out(request: Request, visit: Viewer) -> Response:
    visit.site.sessions.end(request.cookies[visit.site.cookie])
    visit.audit(Action.LOGGED_OUT, None)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(visit.site.cookie, secure=bool(visit.site.settings.certificate))
    return response


def _page(
    site: Site, status: int, problem: str | None, *, was_in: bool = False, is_in: bool = False
) -> Response:
    return render(
        "login",
        status,
        session=None,
        problem=problem,
        was_in=was_in,
        is_in=is_in,
        has_accounts=bool(Accounts(site.store).all()),
    )
