"""Taking one HL7 message in, and answering it."""

import logging
import secrets
import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

from analysis.errors import Declined, TryLater
from dicom_node.clinical.batch import Batch
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.messages import Unsupported, read_message
from dicom_node.clinical.segments import Segment, parse
from dicom_node.logs import where

log = logging.getLogger(__name__)

ACCEPTED, ERROR, REJECTED = "A", "E", "R"
ESCAPES = str.maketrans(
    {c: f"\\{e}\\" for c, e in zip("|^~\\&", "FSRET", strict=True)} | dict.fromkeys(range(32))
)


@dataclass(frozen=True)
class Receiver:
    """`keep` returns once a batch is on the disk."""

    codes: Codes
    keep: Callable[[Batch], object]

    def answer(self, block: bytes, address: str, applications: Collection[str | None]) -> bytes:
        """`applications` are the values of MSH-3 that may come from this address; None is any."""
        header = None
        try:
            header = parse(block.lstrip()[:4096].splitlines()[0] if block.strip() else b"")[0]
            if None not in applications and header.get(3) not in applications:
                raise Unsupported("no entry of clinical.hl7.senders has this application and host")
            self.keep(read_message(parse(block), self.codes))
        except Declined as reason:
            code, why = REJECTED if isinstance(reason, Unsupported) else ERROR, str(reason)
        except (TryLater, OSError, sqlite3.OperationalError) as error:
            code, why = REJECTED, f"it cannot be stored now ({error}); send it again later"
        except Exception as error:  # noqa: BLE001 - one message must not end the feed
            code, why = ERROR, f"it could not be read ({where(error)})"
        else:
            return acknowledgement(header, ACCEPTED)
        log.warning("Refused an HL7 message from %s: %s", address, why)
        return acknowledgement(header, code, why)


def acknowledgement(header: Segment | None, code: str, why: str = "") -> bytes:
    def echo(field: int, component: int = 1) -> str:
        return header.get(field, component)[:200].translate(ESCAPES) if header else ""

    # A sender that asks for an accept acknowledgement in MSH-15 expects CA, CE or CR.
    mode = "C" if echo(15) in ("AL", "SU", "ER") else "A"
    now = f"{datetime.now().astimezone():%Y%m%d%H%M%S%z}"
    fields = [echo(5) or "HEPANODE", echo(6), echo(3), echo(4), now, "", f"ACK^{echo(9, 2)}^ACK"]
    fields += [secrets.token_hex(8), echo(11) or "P", echo(12) or "2.5"]
    verdict = [f"{mode}{code}", echo(10), *filter(None, [why.translate(ESCAPES)])]
    return f"MSH|^~\\&|{'|'.join(fields)}\rMSA|{'|'.join(verdict)}\r".encode()
