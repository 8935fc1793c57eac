"""Against a PACS that answers as Orthanc never would."""

import time
from contextlib import contextmanager

import pytest
from pynetdicom import evt

from analysis.errors import TryLater
from dicom_node.network import retrieve
from dicom_node.network.entity import LARGEST_PDU_BYTES
from tests.support.node import provider


@contextmanager
def session(answer):
    with (
        provider([retrieve.FIND], (evt.EVT_C_FIND, answer)) as (_, pacs),
        retrieve.session_with(pacs, "HEPANODE", None, [], None) as opened,
    ):
        yield opened


def test_any_accession_number_is_found_and_a_series_listed_twice_counts_once():
    def twice(event):
        assert event.assoc.requestor.maximum_length == LARGEST_PDU_BYTES
        match = event.identifier
        match.StudyInstanceUID, match.SeriesInstanceUID = "1.2", "1.2.3"
        yield from [(0xFF00, match)] * 2

    with session(twice) as pacs:
        assert pacs.find_series(pacs.find_study("AccessionNumber", "Ж-1")) == ["1.2.3"]


@pytest.mark.timeout(20)
def test_a_request_that_stays_pending_is_given_up(monkeypatch):
    def for_ever(event):
        while event.assoc.dul.is_alive():
            yield 0xFF00, event.identifier
            time.sleep(0.05)

    monkeypatch.setattr(retrieve, "LONGEST_REQUEST_SECONDS", 0)
    with session(for_ever) as pacs, pytest.raises(TryLater, match="did not finish the C-FIND"):
        pacs.find_series("1.2")
