from pathlib import Path

import httpx
import pytest

from analysis.errors import TryLater
from dicom_node.network import web
from dicom_node.network.sender import Refused

STORED = {"00081199": {"Value": [{}]}}


def failed(reason):
    return {"00081198": {"Value": [{"00081197": {"Value": [reason]}}]}}


def stow(reply):
    with httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(lambda _: reply)) as client:
        web.stow(client, Path(__file__))


@pytest.mark.parametrize(
    ("status", "report", "problem"),
    [
        (200, {}, TryLater),
        (202, {"0008119A": {"Value": [{}]}}, TryLater),
        (409, failed(0xA701), TryLater),
        (409, failed(0x0122), Refused),
        (415, {}, Refused),
    ],
)
def test_only_what_the_server_lists_is_stored_and_a_full_server_refuses_nothing(status, report, problem):
    stow(httpx.Response(202, json=STORED))
    with pytest.raises(TryLater) as raised:
        stow(httpx.Response(status, json=report))
    assert raised.type is problem


def test_an_answer_that_never_ends_is_given_up_on(monkeypatch):
    monkeypatch.setattr(web, "REPLY_SECONDS", 0.01)
    with pytest.raises(httpx.ReadTimeout):
        stow(httpx.Response(200, content=(b" " for _ in range(10**7))))
