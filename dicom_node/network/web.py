"""HTTP as a client, and DICOMweb's STOW-RS."""

import json
import secrets
import ssl
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import httpx

from analysis.errors import TryLater, Unavailable
from dicom_node.config import Destination, Tls
from dicom_node.network.entity import CONNECT_SECONDS, REPLY_SECONDS
from dicom_node.network.sender import Refused
from dicom_node.network.tls import tls_context

LARGEST_ANSWER_BYTES = 32 * 2**20
FAILURE_REASON, FAILED_SOP_SEQUENCE, REFERENCED_SOP_SEQUENCE = "00081197", "00081198", "00081199"
# Processing failure, and out of resources: PS3.18 table I.2-2.
PASSING_FAILURES = {0x0110, *range(0xA700, 0xA800)}


def web_client(destination: Destination, tls: Tls | None) -> AbstractContextManager[httpx.Client]:
    own = tls if destination.tls else None
    return http_client(destination.address, "application/dicom+json", destination.authorization_file, own)


@contextmanager
def http_client(
    url: str, accept: str, authorization_file: Path | None, tls: Tls | None
) -> Iterator[httpx.Client]:
    """It follows no redirect and uses no proxy, so it reaches the configured host alone."""
    headers = {"Accept": accept}
    try:
        if authorization_file:  # read each time, so that a token can be renewed
            headers["Authorization"] = authorization_file.read_text().strip()
        with httpx.Client(
            base_url=url,
            headers=headers,
            verify=tls_context(tls, server=False) if tls else ssl.create_default_context(),
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            trust_env=False,
        ) as client:
            yield client
    except httpx.LocalProtocolError as error:  # its message would quote the secret
        raise Unavailable(
            f"{authorization_file or 'the token'} must hold one line, such as 'Bearer …'"
        ) from error
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise Unavailable(f"{url} cannot be reached: {error}") from error


def ask(
    client: httpx.Client, method: str, url: httpx.URL, seconds: float, **options: Any
) -> tuple[int, bytes]:
    """The status and the body. httpx times each read, so a server that trickles would never time out."""
    timeout, content = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)), bytearray()
    with client.stream(method, url, timeout=timeout, **options) as reply:
        deadline = time.monotonic() + seconds
        for chunk in reply.iter_bytes():
            content += chunk
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
            if len(content) > LARGEST_ANSWER_BYTES:
                raise TryLater(f"an answer from {client.base_url} is over {LARGEST_ANSWER_BYTES:,} bytes")
    return reply.status_code, bytes(content)


def stow(client: httpx.Client, path: Path) -> None:
    """Returns only if the server says that it has the object."""
    boundary = secrets.token_hex(16)
    body = f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode() + path.read_bytes()
    kind = f'multipart/related; type="application/dicom"; boundary={boundary}'
    body += f"\r\n--{boundary}--\r\n".encode()
    status, answer = ask(
        client, "POST", httpx.URL("studies"), REPLY_SECONDS, content=body, headers={"Content-Type": kind}
    )
    stored, reasons = _stow_report(answer)
    # A login page also comes with status 200.
    if status in (200, 202) and stored and not reasons:
        return
    if reasons:
        problem = TryLater if reasons <= PASSING_FAILURES else Refused
        raise problem(f"the server lists the object as failed (reason {min(reasons):04X})")
    raise (Refused if status in (409, 415) else TryLater)(
        f"the server answered HTTP {status}" + ", but does not list the object as stored" * (status < 300)
    )


def _stow_report(answer: bytes) -> tuple[bool, set[int]]:
    """Whether it lists an object as stored, and why any has failed: PS3.18 annex I."""

    def values(dataset: Any, tag: str) -> list[Any]:
        return dataset.get(tag, {}).get("Value") or []

    try:
        report = json.loads(answer)
        reasons = (values(item, FAILURE_REASON) or [0] for item in values(report, FAILED_SOP_SEQUENCE))
        return bool(values(report, REFERENCED_SOP_SEQUENCE)), {int(first) for first, *_ in reasons}
    except (ValueError, AttributeError, TypeError):
        return False, set()
