"""Searching a FHIR R4 server: tokens, pages and limits."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus

import httpx

from analysis.errors import TryLater, Unavailable
from dicom_node.config import Fhir, Tls
from dicom_node.network.web import ask, http_client

PAGE_SIZE, MOST_PAGES = 200, 500
# The issue types by which even a warning says that matches may be missing this time.
INCOMPLETE = (
    "incomplete",
    "too-costly",
    "transient",
    "lock-error",
    "no-store",
    "exception",
    "timeout",
    "throttled",
)


@dataclass
class FhirServer:
    """No error names a URL's query, which holds the patient's ID."""

    settings: Fhir
    client: httpx.Client

    def search(self, kind: str, **parameters: str) -> Iterator[dict[str, Any]]:
        request: httpx.URL | None = self.client.base_url.join(kind).copy_merge_params(
            parameters | {"_count": PAGE_SIZE}
        )
        for _ in range(MOST_PAGES + 1):
            if request is None:
                return
            page = self._get(request, kind)
            if page["resourceType"] != "Bundle":
                raise TryLater(f"the FHIR server answered a search for {kind} with no Bundle")
            resources = [entry.get("resource", {}) for entry in page.get("entry", [])]
            if any(map(_tells_of_gaps, resources)):
                raise TryLater(f"the FHIR server says that its search for {kind} is incomplete")
            yield from (resource for resource in resources if resource.get("resourceType") == kind)
            request = next(
                (self._own(link["url"]) for link in page.get("link", []) if link["relation"] == "next"), None
            )
        raise TryLater(f"the FHIR server has over {MOST_PAGES} pages of {kind} for one patient")

    def _own(self, link: str) -> httpx.URL:
        base = self.client.base_url
        url = base.join(link)
        if (url.scheme, url.host, url.port) != (base.scheme, base.host, base.port):
            raise Unavailable(
                f"the FHIR server's next page is at {url.scheme}://{url.netloc.decode()}, not at its url"
            )
        return url

    def _get(self, url: httpx.URL, kind: str) -> Any:
        if self.settings.token_url and "Authorization" not in self.client.headers:
            self._log_in()
        status, content = self._ask("GET", url)
        if status == 401 and self.settings.token_url:  # the token has run out
            self._log_in()
            status, content = self._ask("GET", url)
        if status != 200:
            problem = TryLater if status in (400, 403, 404, 422, 500) else Unavailable
            raise problem(f"the FHIR server answered a search for {kind} with HTTP {status}")
        return json.loads(content)

    def _log_in(self) -> None:
        """OAuth 2.0's client credentials grant."""
        settings = self.settings
        secret = settings.client_secret_file.read_text().strip() if settings.client_secret_file else ""
        form = {"grant_type": "client_credentials", "scope": settings.scope}
        account = quote_plus(settings.client_id or ""), quote_plus(secret)  # RFC 6749 2.3.1
        status, content = self._ask("POST", httpx.URL(settings.token_url or ""), data=form, auth=account)
        if status != 200:
            raise Unavailable(
                f"{settings.token_url} gave no token (HTTP {status}); check client_id and its secret"
            )
        self.client.headers["Authorization"] = f"Bearer {json.loads(content)['access_token']}"

    def _ask(self, method: str, url: httpx.URL, **options: Any) -> tuple[int, bytes]:
        return ask(self.client, method, url, self.settings.timeout_seconds, **options)


def _tells_of_gaps(resource: dict[str, Any]) -> bool:
    return resource.get("resourceType") == "OperationOutcome" and any(
        issue.get("severity") in ("fatal", "error") or issue.get("code") in INCOMPLETE
        for issue in resource.get("issue", [])
    )


@contextmanager
def fhir_server(settings: Fhir, tls: Tls | None) -> Iterator[FhirServer]:
    accept = "application/fhir+json, application/json"
    with http_client(
        settings.url, accept, settings.authorization_file, tls if settings.tls else None
    ) as client:
        yield FhirServer(settings, client)
