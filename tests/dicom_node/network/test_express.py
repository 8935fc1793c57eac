"""The short cut, held to what pynetdicom does with the same message."""

from contextlib import contextmanager

import numpy as np
import pytest
from pynetdicom import evt
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.pdu_primitives import P_DATA
from pynetdicom.service_class import StorageServiceClass

from analysis.errors import TryLater
from analysis.volume import Volume
from dicom_node.config import Config
from dicom_node.network.listener import listening
from tests.support.node import association_to, write_config
from tests.support.scans import slices_of


@pytest.fixture
def image():
    return slices_of(Volume.axial(np.ones((1, 64, 64), np.int16), (5, 1, 1)))[0]


@contextmanager
def sender(folder, image, receive):
    config = Config.read(write_config(folder))
    with (
        listening(config, lambda content, _: receive(content)),
        association_to(config.listener.port, [image]) as association,
    ):
        yield association


def exchange(folder, image, pdu_bytes=0):
    """The file that was handed on, and the bytes of the answer."""
    files, answers = [], []
    with sender(folder, image, files.append) as association:
        if pdu_bytes:
            association.acceptor.user_information[0].maximum_length_received = pdu_bytes
        association.bind(evt.EVT_DATA_RECV, lambda event: answers.append(bytes(event.data)))
        assert association.send_c_store(image, msg_id=513).Status == 0
        assert association.send_c_echo().Status == 0
    return files, answers[0]


@pytest.mark.parametrize("uid", ["1.2.3", "1.2.34", "1." + "2" * 62])
def test_the_file_and_the_answer_are_the_same_either_way(tmp_path, image, monkeypatch, uid):
    image.SOPInstanceUID, usual_way, usual = uid, [], StorageServiceClass.SCP
    monkeypatch.setattr(StorageServiceClass, "SCP", lambda *given: usual_way.append(usual(*given)))
    express = exchange(tmp_path, image)
    assert (exchange(tmp_path, image, 1000), len(usual_way)) == (express, 0)
    assert (exchange(tmp_path, image, 40), len(usual_way)) == (express, 1)  # the command comes in pieces


def test_a_command_and_its_dataset_may_share_a_pdu(tmp_path, image, monkeypatch):
    expected, send_apart = exchange(tmp_path, image), DIMSEServiceProvider.send_msg

    def send_together(dimse, *message):
        together, send = P_DATA(), dimse.dul.send_pdu
        dimse.dul.send_pdu = lambda one: together.presentation_data_value_list.extend(
            one.presentation_data_value_list
        )
        send_apart(dimse, *message)
        dimse.dul.send_pdu = send
        send(together)

    monkeypatch.setattr(DIMSEServiceProvider, "send_msg", send_together)
    assert exchange(tmp_path, image) == expected


@pytest.mark.parametrize(("error", "status"), [(TryLater("full"), 0xA700), (KeyError(), 0xC000)])
def test_a_failure_is_answered_and_the_association_goes_on(tmp_path, image, error, status):
    def fail(_):
        raise error

    with sender(tmp_path, image, fail) as association:
        assert [association.send_c_store(image).Status for _ in range(2)] == [status] * 2
