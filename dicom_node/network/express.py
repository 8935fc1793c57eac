"""A short cut for the one message that comes by the thousand: C-STORE (PS3.7 9.3.1 and annex E).

pynetdicom passes each through two polling threads and three datasets, which takes longer than syncing the image.
Here it is stored and answered by the thread that reads it. Any other message, and any request that is at all
out of the ordinary, goes the usual way.
"""

import re
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from io import BytesIO

from pydicom.filereader import data_element_generator
from pydicom.uid import UID
from pynetdicom.association import Association
from pynetdicom.dsutils import create_file_meta, encode_file_meta
from pynetdicom.pdu_primitives import P_DATA

from analysis.series.files import DAMAGE
from dicom_node.network.entity import is_storage

POLL_SECONDS = 0.001
# Bits of a fragment's first byte.
COMMAND, LAST = 1, 2
STORE_REQUEST, STORE_RESPONSE, NO_DATASET = b"\x01\x00", b"\x01\x80", b"\x01\x01"
LONGEST_RESPONSE_BYTES = 256


class Field(IntEnum):
    LENGTH = 0x0000
    SOP_CLASS = 0x0002
    COMMAND = 0x0100
    MESSAGE = 0x0110
    RESPONDING_TO = 0x0120
    DATASET = 0x0800
    STATUS = 0x0900
    SOP_INSTANCE = 0x1000


class Express:
    """`store` takes a DICOM file, and gives the status to answer with."""

    def __init__(self, association: Association, store: Callable[[bytes], int]) -> None:
        self._association, self._store = association, store
        self._contexts = {
            context.context_id: (context.abstract_syntax, context.transfer_syntax[0])
            for context in association.accepted_contexts
            if is_storage(context.abstract_syntax)
        }
        self._request: dict[int, bytes] = {}
        self._parts: list[bytes | memoryview] = []
        self._usual = association.dimse.receive_primitive
        if not 0 < (association.requestor.maximum_length or 0) < LONGEST_RESPONSE_BYTES:
            association.dimse.receive_primitive = self._receive  # type: ignore[method-assign]
        _wake_on_data(association)

    def _receive(self, primitive: P_DATA) -> None:
        for context, fragment in primitive.presentation_data_value_list:
            if self._request and fragment and not fragment[0] & COMMAND:
                self._parts.append(memoryview(fragment)[1:])
                if fragment[0] & LAST:
                    self._answer(context)
            elif not self._begin(context, fragment):
                self._usual(_primitive(context, fragment))

    def _begin(self, context: int, fragment: bytes) -> bool:
        self._request, self._parts = {}, []
        whole = fragment[:1] == bytes([COMMAND | LAST]) and self._association.dimse.message is None
        if not (whole and context in self._contexts):
            return False
        sop_class, syntax = self._contexts[context]
        with suppress(*DAMAGE, OSError):
            fields = {
                int(one.tag): one.value or b""
                for one in data_element_generator(BytesIO(fragment[1:]), True, True)
            }
            instance = fields[Field.SOP_INSTANCE]
            if (
                fields[Field.COMMAND] == STORE_REQUEST
                and fields[Field.DATASET] != NO_DATASET
                and len(fields[Field.MESSAGE]) == 2
                and fields[Field.SOP_CLASS].rstrip(b"\0").decode() == sop_class
                and re.fullmatch(rb"([0-9.]{2}){0,31}[0-9.][0-9\0]", instance)
            ):
                before, after = _file_start(sop_class, syntax, len(instance))
                self._request, self._parts = fields, [before, instance, after]
        return bool(self._request)

    def _answer(self, context: int) -> None:
        request, content = self._request, b"".join(self._parts)
        self._request, self._parts = {}, []
        fields = {
            Field.SOP_CLASS: request[Field.SOP_CLASS],
            Field.COMMAND: STORE_RESPONSE,
            Field.RESPONDING_TO: request[Field.MESSAGE],
            Field.DATASET: NO_DATASET,
            Field.STATUS: struct.pack("<H", self._store(content)),
            Field.SOP_INSTANCE: request[Field.SOP_INSTANCE],
        }
        body = b"".join(_element(*field) for field in fields.items())
        response = bytes([COMMAND | LAST]) + _element(Field.LENGTH, struct.pack("<I", len(body))) + body
        self._association.dul.send_pdu(_primitive(context, response))


def _element(field: Field, value: bytes) -> bytes:
    return struct.pack("<HHI", 0, field, len(value)) + value


def _primitive(context: int, fragment: bytes) -> P_DATA:
    primitive = P_DATA()
    primitive.presentation_data_value_list.append((context, fragment))
    return primitive


@lru_cache
def _file_start(sop_class: UID, syntax: UID, uid_length: int) -> tuple[bytes, bytes]:
    """The preamble and the file meta group, before and after an instance UID of this length."""
    blank = UID("9" * uid_length)
    meta = create_file_meta(sop_class_uid=sop_class, sop_instance_uid=blank, transfer_syntax=syntax)
    start = bytes(128) + b"DICM" + encode_file_meta(meta)
    at = start.index(b"\x02\x00\x03\x00UI") + 8
    return start[:at], start[at + uid_length :]


def _wake_on_data(association: Association) -> None:
    """The thread that reads would sleep between polls. Let it wait on the socket instead."""
    dul = association.dul
    read = dul._is_transport_event

    def read_or_wait() -> bool:
        if read():
            return True
        if not dul.event_queue.empty():
            return False
        connection = dul.socket and dul.socket.socket
        with suppress(OSError, ValueError):  # it has been closed, which the next read reports
            select.select([connection] if connection else [], [], [], POLL_SECONDS)
        return bool(read())

    dul._is_transport_event, dul._run_loop_delay = read_or_wait, 0  # type: ignore[method-assign]
