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

# As an accept and as an application acknowledgement. CR would tell a sender not to try again.
ACCEPTED, ERROR, REJECTED, NOT_NOW = ("CA", "AA"), ("CE", "AE"), ("CR", "AR"), ("CE", "AR")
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
            code, why = NOT_NOW, f"it cannot be stored now ({error}); send it again later"
        except Exception as error:  # noqa: BLE001 - one message must not end the feed
            code, why = ERROR, f"it could not be read ({where(error)})"
        else:
            return acknowledgement(header, ACCEPTED)
        log.warning("Refused an HL7 message from %s: %s", address, why)
        return acknowledgement(header, code, why)


def acknowledgement(header: Segment | None, codes: tuple[str, str], why: str = "") -> bytes:
    """Empty if MSH-15 and MSH-16 want none: answers that nobody reads would pile up and stall the feed."""

    def echo(field: int, component: int = 1, repeat: int = 1) -> str:
        return header.get(field, component, repeat=repeat)[:200].translate(ESCAPES) if header else ""

    def whole(field: int) -> str:
        return "^".join(echo(field, component) for component in (1, 2, 3)).rstrip("^")

    fitting, unfitting = ("SU", "ER") if codes == ACCEPTED else ("ER", "SU")
    commits = echo(15) in ("AL", fitting)
    if not commits and echo(16) in ("NE", unfitting):
        return b""
    now = f"{datetime.now().astimezone():%Y%m%d%H%M%S%z}"
    fields = [whole(5) or "HEPANODE", whole(6), whole(3), whole(4), now, "", f"ACK^{echo(9, 2)}^ACK"]
    fields += [secrets.token_hex(8), echo(11) or "P", echo(12) or "2.5", *[""] * 5]
    fields.append("~".join(echo(18, repeat=n) for n in (1, 2, 3)).rstrip("~"))
    verdict = [codes[0 if commits else 1], echo(10), *filter(None, [why.translate(ESCAPES)])]
    text = f"MSH|^~\\&|{'|'.join(fields).rstrip('|')}\rMSA|{'|'.join(verdict)}\r"
    return text.encode(header.encoding if header else "ascii", "replace")
