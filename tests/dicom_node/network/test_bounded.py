"""Races and odd peers, each of which would hold pynetdicom up for good or for minutes."""

import socket
import threading
from contextlib import ExitStack
from queue import SimpleQueue

import pytest
from pydicom import Dataset
from pynetdicom import evt

from dicom_node.config import Config
from dicom_node.demo.pacs import small_pacs
from dicom_node.network import bounded
from dicom_node.network.commitment import COMMITMENT, WELL_KNOWN_INSTANCE
from dicom_node.network.listener import listening
from dicom_node.network.sender import associated
from tests.support.node import association_to, provider, wait_for, write_config

pytestmark = pytest.mark.timeout(20)
HALF_A_PDU = b"\x04\x00\x00\x00\x01\x00some"


def test_a_report_that_ends_while_a_request_begins_does_not_hang_it():
    with small_pacs(SimpleQueue()) as pacs, associated("HEPANODE", pacs, []) as association:
        association._reactor_checkpoint.clear()
        wait_for(lambda: association._reactor_checkpoint._cond._waiters)
        association._is_paused = False  # the last thing that a report's thread does
        assert association.send_c_echo().Status == 0


def test_a_report_is_answered_before_the_release():
    begun, statuses, report = threading.Event(), SimpleQueue(), Dataset()
    report.TransactionUID = "1.2"

    def take_slowly(event):
        begun.set()
        threading.Event().wait(0.2)
        return 0, None

    handlers = [(evt.EVT_N_EVENT_REPORT, take_slowly)]
    with (
        provider([COMMITMENT]) as (entity, pacs),
        associated("HEPANODE", pacs, [COMMITMENT], evt_handlers=handlers) as association,
    ):
        (theirs,) = wait_for(lambda: [one for one in entity.active_associations if one.is_established])
        send = theirs.send_n_event_report
        threading.Thread(
            target=lambda: statuses.put(send(report, 1, COMMITMENT, WELL_KNOWN_INSTANCE)[0]), daemon=True
        ).start()
        assert begun.wait(10)
        association.release()
        assert (statuses.get(timeout=10).get("Status"), association.is_released) == (0, True)


def test_a_peer_that_stalls_in_mid_answer_is_cut_off(monkeypatch):
    monkeypatch.setattr(bounded, "END_SECONDS", 0.05)
    over = threading.Event()

    def stall(event):
        event.assoc.dul.socket.send(HALF_A_PDU)
        over.wait(30)

    with provider([], (evt.EVT_C_ECHO, stall)) as (_, pacs), associated("HEPANODE", pacs, []) as association:
        association.dimse_timeout = 0.1
        assert "Status" not in association.send_c_echo()
        wait_for(lambda: not association.dul.is_alive())
        over.set()


def test_the_listener_stops_at_once_whatever_its_peers_do(tmp_path):
    config = Config.read(write_config(tmp_path))
    address = "127.0.0.1", config.listener.port
    with ExitStack() as peers:
        with listening(config, None):
            silent, halting = (peers.enter_context(socket.create_connection(address, 5)) for _ in range(2))
            halting.sendall(b"\x01\x00")
            stalled = peers.enter_context(association_to(address[1]))
            stalled.dul.socket.send(HALF_A_PDU)
            threading.Event().wait(0.05)
        assert silent.recv(1) == halting.recv(1) == b""
        wait_for(lambda: stalled.is_aborted)
