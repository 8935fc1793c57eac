"""HTTP as a client, and DICOMweb's STOW-RS."""

import secrets
import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import httpx

from analysis.errors import TryLater, Unavailable
from dicom_node.config import Destination, Tls
from dicom_node.network.entity import CONNECT_SECONDS, REPLY_SECONDS
from dicom_node.network.sender import Refused
from dicom_node.network.tls import tls_context

FAILED_SOP_SEQUENCE = "00081198"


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


def stow(client: httpx.Client, path: Path) -> None:
    """Returns only if the server says that it has the object."""
    boundary = secrets.token_hex(16)
    body = f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode() + path.read_bytes()
    kind = f'multipart/related; type="application/dicom"; boundary={boundary}'
    reply = client.post(
        "studies", content=body + f"\r\n--{boundary}--\r\n".encode(), headers={"Content-Type": kind}
    )
    if reply.status_code not in (200, 202):
        raise (Refused if reply.status_code in (409, 415) else TryLater)(
            f"the server answered HTTP {reply.status_code}"
        )
    try:
        # A login page also comes with status 200.
        failed = reply.json().get(FAILED_SOP_SEQUENCE, {}).get("Value")
    except (ValueError, AttributeError) as error:
        raise TryLater("the server's answer is not DICOM JSON") from error
    if failed:
        raise Refused("the server lists the object as failed")
