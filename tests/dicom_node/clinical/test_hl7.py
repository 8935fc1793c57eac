"""The listener on a real socket and SQLite."""

import socket
import sqlite3
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicom_node.clinical.acknowledgement import Receiver
from dicom_node.clinical.codes import Codes
from dicom_node.config import Config
from dicom_node.demo.pacs import free_port
from dicom_node.network import mllp
from dicom_node.network.tls import tls_context
from dicom_node.service.retention import Retention
from dicom_node.service.sources import clinical_sources
from dicom_node.store.observations import Observations
from dicom_node.store.store import open_store
from tests.support.certificates import issue
from tests.support.clinical import exchange, flags_adt, labs_oru, message, obx, oru
from tests.support.node import write_config

BILIRUBIN = "1975-2^Bili^LN"
CODES = Codes.load(None)


@contextmanager
def listener(folder, *, codes=None, tls=None, senders=({"host": "127.0.0.1"},)):
    clinical = {"hl7": {"port": free_port(), "senders": list(senders), "tls": bool(tls)}}
    if codes:
        (folder / "codes.toml").write_text(codes)
    changes = {"clinical": clinical | ({"codes": "codes.toml"} if codes else {})} | (
        {"tls": tls} if tls else {}
    )
    node = SimpleNamespace(now=1.8e9, port=clinical["hl7"]["port"])
    with open_store(Config.read(write_config(folder, **changes)), lambda: node.now) as node.store:
        node.held = lambda number="SECRETID77": [e.observation for e in node.store.observations.under(number)]
        node.shown = lambda: {found.name: found.shown for found in node.held()}
        node.send = lambda *blocks, **more: exchange(node.port, *blocks, **more)
        with clinical_sources(node.store, threading.Event()):
            yield node


@pytest.fixture
def node(tmp_path):
    with listener(tmp_path) as node:
        yield node


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (obx(BILIRUBIN, "171", "umol/L^micromole per litre^UCUM"), "10 mg/dL (171 umol/L)"),
        (obx("BT^Bili^L^14631-6^^LN", "17,1", "µmol/l"), "1 mg/dL (17.1 umol/L)"),
        (obx(BILIRUBIN, "<^0.2", "mg/dL", kind="SN"), "<0.2 mg/dL (<3.42 umol/L)"),
        (obx(BILIRUBIN, "<0.2", "mg/dL", kind="ST"), "<0.2 mg/dL (<3.42 umol/L)"),
        (obx("777-3^^LN", "90", "10^9/L"), "90 x10^9/L"),
        (obx("777-3", "90", "x10\\S\\9/L"), "90 x10^9/L"),
        (obx("he_grade", "II", kind="ST"), "2"),
        (obx(BILIRUBIN, "^1^-^2", "mg/dL", kind="SN"), "not used: the unit '-2' is unknown"),
        (obx(BILIRUBIN, "12", "furlongs"), "not used: the unit 'furlongs' is unknown"),
        (obx(BILIRUBIN, "12"), "not used: the unit is missing"),
        (obx(BILIRUBIN, "12", "mg/dL", status="P"), "not used: it is not final"),
        (obx(BILIRUBIN, "\\.sp9999999999\\", "mg/dL"), "not used: '\\.sp9999999999\\' is not a number"),
        (obx("6301-6", "\\H\\2\\N\\", status="V"), "2"),
    ],
)
def test_results_as_laboratories_write_them(node, result, shown):
    assert node.send(oru(result)) == ["MSA|AA|42"]
    assert [found.shown.split(";")[0] for found in node.held()] == [shown]


def test_the_declared_character_set_and_the_range_of_ast(node):
    text = oru(obx("1920-8^^LN", "1.5", "µkat/L", normal="0.17 - 0.85"), tail="||||||8859/1").decode()
    node.send(text.encode("latin-1").replace(b"\r", b"\r\n"))
    assert node.shown() == {"ast": "90 U/L", "ast_upper_limit": "51 U/L"}


def read(block):
    """What is kept of a message, and the answer."""
    kept = []
    answer = Receiver(CODES, kept.append).answer(block, "here", [None])
    return [entry for batch in kept for entry in batch.entries], answer


@pytest.mark.parametrize(
    ("value", "kind", "grade"),
    [("^2", "SN", 2), (">^2", "SN", None), ("^1^-^2", "SN", None), ("0~3", "NM", None)],
)
def test_a_bound_a_range_or_a_list_is_no_grade(value, kind, grade):
    assert [entry.observation.value for entry in read(oru(obx("he_grade", value, kind=kind)))[0]] == [grade]


@pytest.mark.parametrize("number", ["H\\123", "H\\123\\"])
def test_a_stray_escape_character_does_not_shorten_an_id(number):
    assert read(oru(obx("6301-6", 2), pid=number))[0][0].person.id == number


@pytest.mark.parametrize(
    ("declared", "encoding", "name"),
    [("BIG-5", "big5", "會"), ("~ISO IR87", "iso2022_jp", "万"), ("8859/1~ASCII", "latin-1", "Ü")],
)
def test_a_name_shifts_no_field_and_the_answer_is_in_the_senders_characters(declared, encoding, name):
    text = oru(obx("6301-6", 2), pid=f"7||{name}||19660101|F", tail=f"||||||{declared}").decode()
    (entry,), answer = read(text.replace("LAB", "LAB^1.2^ISO").encode(encoding))
    assert (entry.person.born.year, entry.person.sex) == (1966, "F")
    header = answer.decode(encoding).split("\r")[0].split("|")
    assert (header[4], header[17]) == ("LAB^1.2^ISO", declared)


@pytest.mark.parametrize(
    ("asked", "answers"),
    [
        ("|", ["AA", "AE"]),
        ("AL|AL", ["CA", "CE"]),
        ("NE|AL", ["AA", "AE"]),
        ("ER|NE", ["", "CE"]),
        ("SU|ER", ["CA", "AE"]),
        ("NE|NE", ["", ""]),
    ],
)
def test_a_sender_gets_the_answers_that_it_asks_for(asked, answers):
    given = [read(oru(pid=pid, tail=f"|||{asked}"))[1].decode() for pid in ("7", "")]
    assert [answer.partition("MSA|")[2][:2] for answer in given] == answers


def test_a_correction_or_cancellation_wins_also_against_a_replay(node):
    first = oru(obx(BILIRUBIN, 12, "mg/dL"))
    node.send(first, oru(obx(BILIRUBIN, 1.2, "mg/dL", "C"), taken="202603040800", sent="202603041300"), first)
    assert [(found.value, found.when) for found in node.held() if found.value] == [(1.2, "2026-03-04 08:00")]
    node.send(oru(obx(BILIRUBIN, '""', status="W"), taken="202603040800", sent="202603041400"), first)
    assert node.shown() == {"bilirubin": "not used: cancelled"}
    node.send(
        labs_oru(order="8"), labs_oru(order="88"), oru(order="8", taken="202603040700" + "|" * 18 + "X")
    )
    assert [found.ref.split()[3] for found in node.held() if found.value] == ["88"] * 8


def test_status_u_makes_a_preliminary_result_final_without_repeating_it(node):
    first = oru(obx("6301-6", 2, status="P"), obx(BILIRUBIN, 12, "mg/dL", "P"))
    node.send(first, oru(obx("6301-6", "", status="U"), sent="202603041300"), first)
    assert node.shown() == {"inr": "2", "bilirubin": "not used: it is not final"}


def test_diagnoses_say_yes_and_only_an_obx_says_no(node):
    codes = ["I85.00^^I10C", "K65.4^^I10C", "K74.60^^I10C", "k7682", "R18^^ICD9"]
    node.send(message("ADT^A08", *(f"DG1|1||{code}" for code in codes)))
    assert node.shown() == {"cirrhosis": "yes", "chronic_liver_disease": "yes", "encephalopathy": "yes"}
    node.send(flags_adt(), message("ADT^A08", "DG1|1||k7682" + "|" * 18 + "D"))
    assert node.shown() == {
        "cirrhosis": "yes",
        "chronic_liver_disease": "yes",
        "ascites": "yes",
        "peritonitis": "no",
        "variceal_bleeding": "no",
    } | {"encephalopathy": "not used: cancelled"}


def test_a_diagnosis_that_each_update_repeats_grows_no_younger(node):
    for day in ("20260101", "20260304"):
        node.send(message("ADT^A08", "DG1|1||K65.2^^I10", sent=f"{day}1200"))
    assert [found.when for found in node.held()] == ["2026-01-01 12:00"]


def usable(node):
    return sorted((found.when, found.value) for found in node.held() if found.value is not None)


def test_a_standing_order_keeps_each_draw_and_a_correction_finds_its_own(node):
    draws = [oru(obx("6301-6", value), taken=f"2026030{day}") for day, value in ((4, 2), (5, 3))]
    node.send(*draws, oru(obx("6301-6", 4, status="C"), taken="20260305").replace(b"PANEL", b"INR"))
    assert usable(node) == [("2026-03-04", 2), ("2026-03-05", 4)]
    node.send(message("ORU^R01", "OBR|1||7|AMMONIA" + "|" * 21 + "X"))
    assert len(usable(node)) == 2


def test_later_words_about_a_stay_leave_the_earlier_ones_their_dates(node):
    visit = "PV1|1|I" + "|" * 17 + "V1"
    node.send(
        *(message("ADT^A08", visit, f"DG1|1||K76.82||{day}") for day in ("20260302", "20260314", "2019"))
    )
    node.send(
        *(
            message("ADT^A08", visit, obx("peritonitis", v), sent=t)
            for v, t in (("N", "20260304"), ("Y", "20260313"))
        )
    )
    node.send(message("ADT^A08", obx("K70.31^^I10", "N"), "DG1|1||I85.0||2026"))
    assert usable(node) == [
        ("2019-12-31", 1),
        ("2026-03-02", 1),
        ("2026-03-04", 0),
        ("2026-03-13", 1),
        ("2026-03-14", 1),
    ]


def test_the_zone_of_msh_7_holds_for_the_whole_message(node):
    node.send(oru(obx("6301-6", 2), sent="202603041200+0900"))
    assert node.held()[0].time == datetime(2026, 3, 3, 22, tzinfo=UTC)


def test_each_result_goes_to_its_own_pid_and_never_to_an_account_number(node):
    second = ["PID|2||55^^^^AN~B^^^H^MR", "OBR|1||9|X|||20260304", obx("6301-6", 3)]
    node.send(oru(obx("6301-6", 2), *second))
    assert [[found.value for found in node.held(number)] for number in ("SECRETID77", "B", "55")] == [
        [2],
        [3],
        [],
    ]


def test_a_site_adds_and_changes_codes(tmp_path):
    with listener(tmp_path, codes='[local]\nBilirubin = ["BILI-T"]\n[icd10]\nascites = []') as node:
        node.send(oru(obx("bili-t^^99LAB", 1, "mg/dL")), flags_adt())
        assert node.shown().keys() == {"bilirubin", "cirrhosis", "peritonitis", "variceal_bleeding"}


@pytest.mark.parametrize(
    ("block", "answer"),
    [
        (b"", "AE||the message does not begin"),
        (b"\xff\x00 nonsense", "AE||the message does not begin"),
        (b"MSH|^~\\&|", "AE||MSH-9"),
        (labs_oru(pid=""), "AE|42|PID-3 has no ID"),
        (labs_oru().replace(b"PID", b"ZID"), "AE|42|there is no PID"),
        (labs_oru() + b"\rOBR|2||8|X|||20261340\r" + obx("6301-6", 2).encode(), "AE|42|OBR-7 is not a date"),
        (labs_oru(taken=""), "AE|42|a result has no time"),
        (labs_oru() + b"\rnot a segment", "AE|42|line 12 is not a segment"),
        (labs_oru() + b"\r" + labs_oru(), "AE|42|the block holds more than one"),
        (labs_oru() + b"\rNTE|1" * 10001, "AE|42|the message has over"),
        (message("ADT^A40"), "AE|42|there is no MRG"),
        (message("ORM^O01"), "AR|42|only ORU"),
        (labs_oru().replace(b"|P|", b"|T|"), "AR|42|MSH-11"),
        (labs_oru(pid="", tail="|||AL|NE"), "CE|42|"),
    ],
    ids=range(14),
)
def test_a_malformed_message_is_refused_whole_and_the_next_is_taken(node, block, answer, caplog):
    refused, taken = node.send(block, oru(obx("6301-6", 1.1)))
    assert refused.startswith(f"MSA|{answer}")
    assert (taken, node.shown()) == ("MSA|AA|42", {"inr": "1.1"})
    assert "SECRET" not in caplog.text.upper()


@given(
    st.lists(st.tuples(st.integers(0, 400), st.sampled_from([*b"|^~\\&\r0.-<", 255])), max_size=6),
    st.booleans(),
)
def test_no_damage_to_a_message_is_a_bug(damage, adt):
    block = bytearray(flags_adt() if adt else labs_oru())
    for place, byte in damage:
        block[place % len(block)] = byte
    answer = Receiver(CODES, lambda _: None).answer(bytes(block), "here", [None]).decode()
    assert answer.count("\r") == 2
    assert "could not be read" not in answer


def test_nothing_is_acknowledged_that_was_not_stored(node, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Observations, "_review", full)
    original, enhanced = node.send(labs_oru(), labs_oru(tail="|||AL"))
    assert original.startswith("MSA|AR|42|it cannot be stored now")
    assert enhanced.startswith("MSA|CE|42|")
    assert not node.held()


def test_only_configured_senders_get_in(tmp_path):
    with listener(tmp_path, senders=[{"host": "127.0.0.2"}]) as node, pytest.raises(ConnectionError):
        node.send(labs_oru())
    with listener(tmp_path, senders=[{"host": "127.0.0.1", "application": "WARD"}]) as node:
        unanswered = labs_oru(tail="|||NE|NE") + b"\x1c\r\x0b"
        assert node.send(unanswered + labs_oru())[0].startswith("MSA|AR")
        assert not node.held()


def test_tls_needs_a_client_certificate(tmp_path):
    with listener(tmp_path, tls=issue(tmp_path, "node")) as node:
        anonymous = ssl.create_default_context(cafile=node.store.config.tls.trusted)
        for tls in (None, anonymous):
            with pytest.raises((ConnectionError, ssl.SSLError)):
                node.send(labs_oru(), tls=tls)
        assert not node.held()
        assert node.send(labs_oru(), tls=tls_context(node.store.config.tls, server=False)) == ["MSA|AA|42"]


def test_stalled_connections_and_an_endless_message_lock_nobody_out(tmp_path, monkeypatch):
    monkeypatch.setattr(mllp, "MOST_CONNECTIONS", 3)
    monkeypatch.setattr(mllp, "LARGEST_MESSAGE_BYTES", 5000)
    with listener(tmp_path) as node:
        stalled = [socket.create_connection(("127.0.0.1", node.port), timeout=5) for _ in range(6)]
        with socket.create_connection(("127.0.0.1", node.port), timeout=5) as endless:
            endless.sendall(b"\x0b" + b"x" * 6000)
            assert b"MSA|AE||the message is over" in endless.recv(1000)
        assert node.send(labs_oru()) == ["MSA|AA|42"]
        for connection in stalled:
            connection.close()


def test_data_is_kept_for_its_time_and_no_longer(node):
    node.send(labs_oru(), flags_adt(), message("ADT^A36", "MRG|OLD"))
    for days, left in ((89, 12), (2, 1), (640, 0)):
        node.now += days * 86400
        Retention(node.store).sweep_clinical()
        assert len(node.held("OLD")) == len(node.held()) == left
    assert not node.store.observations.merges_of("OLD")
