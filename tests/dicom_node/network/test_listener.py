"""The listener and reception on real sockets and SQLite, with a clock that the test moves."""

import socket
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from pydicom import dcmread, uid

from analysis.errors import SetupError
from analysis.phantom.dicom import save_series
from analysis.volume import Volume
from dicom_node.config import Config
from dicom_node.intake.reception import Reception
from dicom_node.network.entity import new_entity
from dicom_node.network.listener import listening
from dicom_node.store.folders import DataFolder
from dicom_node.store.store import open_store
from tests.support import outside
from tests.support.mr import mr_slices
from tests.support.node import association_to, send, wait_for, write_config
from tests.support.scans import slices_of

PIXELS = np.random.default_rng(0).integers(0, 100, (3, 32, 32)).astype(np.int16)


def small_series(**attributes):
    return slices_of(Volume.axial(PIXELS, (5, 1, 1)), **attributes)


@pytest.fixture
def node(tmp_path):
    senders = [{"ae_title": "PACS", "host": "localhost"}, {"ae_title": "ELSEWHERE", "host": "127.0.0.2"}]
    changes = {"listener": {"quiet_seconds": 30, "routes": [{"ae_title": "PLAIN"}]}, "senders": senders}
    config = Config.read(
        write_config(tmp_path, limits={"instance_mb": 1, "series_images": 4, "associations": 3}, **changes)
    )
    node = SimpleNamespace(now=1000.0, config=config, port=config.listener.port)
    with open_store(config, lambda: node.now) as store:
        node.studies, node.folder, node.reception = store.studies, store.folder, Reception(store)
        node.spooled = lambda: list(store.folder.root.glob("spool/*/*"))
        with listening(config, node.reception.receive):
            yield node


def queued(node):
    node.now += 30
    wait_for(node.reception.queue_ready)
    return node.studies.claim()


@pytest.mark.parametrize(
    ("titles", "reason"),
    [
        ({"calling": "STRANGER"}, "Calling"),
        ({"calling": "ELSEWHERE"}, "Calling"),
        ({"called": "OTHER"}, "Called"),
    ],
)
def test_only_a_configured_title_at_its_address_gets_in(node, titles, reason):
    with association_to(node.port, **titles) as association:
        assert association.is_rejected
        assert association.acceptor.primitive.reason_str == f"{reason} AE title not recognised"
    with association_to(node.port) as association:
        assert association.send_c_echo().Status == 0


def test_a_fault_in_the_check_rejects(node, monkeypatch):
    monkeypatch.setattr("dicom_node.network.listener._is_one_of", lambda *_: 1 / 0)
    with association_to(node.port) as association:
        assert association.is_rejected


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEGLSLossless,
        uid.JPEG2000Lossless,
    ],
)
def test_an_image_is_on_disk_as_it_was_sent_when_it_is_acknowledged(node, syntax):
    image = small_series()[0]
    if syntax.is_compressed:
        image.compress(syntax)
    image.file_meta.TransferSyntaxUID = syntax
    with association_to(node.port, [image]) as association:
        assert association.send_c_store(image).Status == 0
        (stored,) = map(dcmread, node.spooled())
    assert stored.file_meta.TransferSyntaxUID == syntax
    np.testing.assert_array_equal(stored.pixel_array, PIXELS[0] + 1024)


def test_dcmtk_sends_jpeg_lossless_without_having_to_decompress(node, tmp_path):
    path = save_series(small_series(), tmp_path / "ct")[0]
    outside.run("dcmcjpeg", path, path, check=True)
    outside.run(
        "storescu", "-xs", "+C", "-aet", "PACS", "-aec", "HEPANODE", "127.0.0.1", node.port, path, check=True
    )
    assert [dcmread(path).file_meta.TransferSyntaxUID for path in node.spooled()] == [uid.JPEGLosslessSV1]


def test_lossy_syntaxes_are_refused_and_other_storage_classes_taken(node):
    entity = new_entity("PACS")
    entity.add_requested_context(uid.CTImageStorage, uid.JPEGBaseline8Bit)
    entity.add_requested_context(uid.XRayRadiationDoseSRStorage, uid.ExplicitVRLittleEndian)
    entity.add_requested_context(uid.SecondaryCaptureImageStorage, uid.JPEGBaseline8Bit)
    association = entity.associate("127.0.0.1", node.port, ae_title="HEPANODE")
    assert [context.abstract_syntax for context in association.rejected_contexts] == [uid.CTImageStorage]
    association.release()
    private, retired, future = "1.3.12.2.1107.5.9.1", *(f"1.2.840.10008.5.1.4.1.1.{n}" for n in (6, 9999))
    assert (
        send(node.port, [small_series(SOPClassUID=name)[0] for name in (private, retired, future)]) == [0] * 3
    )


def test_nothing_is_stored_over_a_context_for_something_else(node):
    with association_to(node.port) as association:
        association._get_valid_context = lambda *_, **__: association.accepted_contexts[0]
        assert (association.send_c_store(small_series()[0]).Status, node.spooled()) == (0x0122, [])


def test_one_bad_instance_does_not_end_the_association(node):
    slices = small_series()
    del slices[1].StudyInstanceUID
    assert send(node.port, slices) == [0, 0xC000, 0]


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_file_names_hold_nothing_from_the_header(node):
    assert send(node.port, small_series(StudyInstanceUID="../../outside")) == [0, 0, 0]
    assert {path.parent for path in node.spooled()} == {node.folder.images(1)}


def test_an_image_that_cannot_be_written_is_not_acknowledged(node):
    (node.folder.root / "spool").write_text("in the way")
    assert send(node.port, small_series()[:1]) == [0xA700]
    (node.folder.root / "spool").unlink()
    assert send(node.port, small_series()[:1]) == [0]


def test_port_checks_and_stalled_connections_do_not_lock_a_sender_out(node):
    with ExitStack() as checks:
        for count in range(300):
            connection = checks.enter_context(socket.create_connection(("127.0.0.1", node.port)))
            connection.sendall(b"\x01\x00" * (count < 5))  # the start of a request, and no more
        assert send(node.port, small_series()) == [0, 0, 0]


def test_input_past_a_limit_is_refused_at_once(node):
    series = {"StudyInstanceUID": uid.generate_uid(), "SeriesInstanceUID": uid.generate_uid()}
    assert send(node.port, small_series(**series) + small_series(**series)) == [0] * 4 + [0xC000] * 2
    assert send(node.port, slices_of(Volume.axial(np.zeros((1, 1024, 1024), np.int16), (1, 1, 1)))) == [None]
    assert len(node.spooled()) == 4
    with ExitStack() as held:
        wait_for(lambda: not any(s.is_open() for a in node.reception._arriving.values() for s in a.sources))
        *fitting, extra = (held.enter_context(association_to(node.port)) for _ in range(4))
        assert all(association.is_established for association in fitting)
        assert extra.acceptor.primitive.result_str == "Rejected Transient"


def test_on_low_disk_it_answers_a700_and_recovers_unaided(node, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(DataFolder, "free_gb", lambda _: 0.001)
        assert send(node.port, small_series()) == [0xA700] * 3
    assert (send(node.port, small_series()), len(node.spooled())) == ([0] * 3, 3)


def test_each_called_title_has_its_indications_and_they_hold_until_the_patient_changes(node):
    study = {"StudyInstanceUID": uid.generate_uid()}
    steps = [("PLAIN", "A", []), ("HEPANODE", "A", ["he"]), ("PLAIN", "A", ["he"]), ("PLAIN", "B", [])]
    for called, patient, expected in steps:
        send(node.port, small_series(PatientID=patient, **study), called=called)
        assert list(queued(node).indications) == expected


def test_an_association_that_stays_open_for_ever_does_not_hold_a_study_for_ever(node):
    image = small_series()[0]
    with association_to(node.port, [image]) as association:
        association.send_c_store(image)
        node.now += 330
        assert node.reception.queue_ready() == [1]


def test_a_study_is_ready_once_quiet_and_hung_up_and_late_images_reopen_it(node):
    first, second, late = small_series()
    with association_to(node.port, [first]) as association:
        association.send_c_store(first)
        node.now += 100
        assert node.reception.queue_ready() == []
        association.send_c_store(second)
    node.now += 29
    wait_for(lambda: not any(s.is_open() for a in node.reception._arriving.values() for s in a.sources))
    assert node.reception.queue_ready() == []
    node.now += 1
    assert node.reception.queue_ready() == [1]
    job = node.studies.claim()
    assert list(job.indications) == ["he"]

    send(node.port, [late])
    assert not node.studies.finish(job, "answered", None, [])
    node.now += 30
    wait_for(node.reception.queue_ready)
    assert (node.studies.claim().study, len(node.spooled())) == (job.study, 3)


def test_the_latest_ct_image_says_whose_study_it_is(node):
    study = {"StudyInstanceUID": uid.generate_uid()}
    send(node.port, [*small_series(PatientID="WRONG", **study), *small_series(PatientID="RIGHT", **study)])
    send(node.port, small_series(PatientID="", Modality="SR", **study))
    node.now += 30
    wait_for(node.reception.queue_ready)
    assert node.studies.claim().patient_id == "RIGHT"


def test_mr_must_be_lossless_and_says_whose_study_it_is(node):
    entity = new_entity("PACS")
    for syntax in (uid.JPEGBaseline8Bit, uid.JPEGLSLossless):
        entity.add_requested_context(uid.MRImageStorage, syntax)
    association = entity.associate("127.0.0.1", node.port, ae_title="HEPANODE")
    assert [context.transfer_syntax for context in association.accepted_contexts] == [[uid.JPEGLSLossless]]
    association.release()
    send(
        node.port, [mr_slices(PatientID=patient, StudyInstanceUID="1.2")[0] for patient in ("WRONG", "RIGHT")]
    )
    assert queued(node).patient_id == "RIGHT"


def test_a_port_in_use_is_named(node):
    with (
        pytest.raises(SetupError, match=f"{node.port}: Address already in use"),
        listening(node.config, None),
    ):
        pass
