"""An HL7 v2 message as segments whose values can be asked for, whether or not they are there."""

import re
from dataclasses import dataclass
from datetime import date, datetime

from hl7 import parse_datetime
from hl7.util import unescape

from analysis.errors import Declined

HEADER = re.compile(r"MSH([^\w\s])([^\w\s]{4,5})\1")
TIME = re.compile(r"(\d{8})(\d\d(\d\d(\d\d(\.\d+)?)?)?)?([+-]\d{4})?")
# HL7 table 0211. In several of these, half of a character can look like a separator.
CHARACTER_SETS = {f"8859/{n}": f"iso8859-{n}" for n in (*range(1, 10), 15)} | {
    "GB 18030-2000": "gb18030",
    "BIG-5": "cp950",
    "KS X 1001": "euc_kr",
    "ISO IR87": "iso2022_jp_2",
    "ISO IR159": "iso2022_jp_2",
}
PLAIN_ESCAPE = re.compile(r"[FSRETHN]|X([0-9A-Fa-f]{2})+")
NO_HIGHLIGHTS = {"H": "", "N": ""}
MOST_SEGMENTS, MOST_FIELDS = 10_000, 500_000


@dataclass(frozen=True)
class Segment:
    """Only the fields that are asked for are taken apart: `hl7.parse` would cost two thirds of the listener's time.

    `separators` and `esc` are as `hl7.util.unescape` wants them. `zone` is MSH-7's offset, for times without one.
    """

    fields: list[str]
    separators: str
    esc: str
    encoding: str
    zone: str = ""

    @property
    def name(self) -> str:
        return self.fields[0]

    def get(self, field: int, component: int = 1, *, repeat: int = 1, part: int = 1) -> str:
        value = self.fields[field] if field < len(self.fields) else ""
        for separator, place in zip(self.separators[2:], (repeat, component, part), strict=True):
            pieces = value.split(separator, place)
            value = pieces[place - 1] if place <= len(pieces) else ""
        return "" if value == '""' else self._unescaped(value).strip()

    def _unescaped(self, value: str) -> str:
        """`unescape` drops what it does not know, and all after a lone escape character: two IDs could become one."""
        pieces = value.split(self.esc)
        is_plain = len(pieces) % 2 and all(map(PLAIN_ESCAPE.fullmatch, pieces[1::2]))
        return str(unescape(self, value, NO_HIGHLIGHTS)) if is_plain else value

    def repeats(self, field: int) -> range:
        return range(1, self.fields[field].count(self.separators[2]) + 2 if field < len(self.fields) else 1)

    def codings(self, field: int) -> list[tuple[str, str]]:
        """The code and the alternate code of a CE or CWE, each with its system."""
        return [(code, self.get(field, n + 2)) for n in (1, 4) if (code := self.get(field, n))]

    def time(self, *fields: int) -> tuple[datetime, bool] | None:
        """The first of these fields that has a value, and whether that is a date alone."""
        for field in fields:
            if value := self.get(field):
                try:
                    if not (match := TIME.fullmatch(value)):
                        raise ValueError
                    whole_day = match[2] is None
                    stated = match[1] if whole_day else value + self.zone * (not match[6])
                    return parse_datetime(stated).astimezone(), whole_day
                except (ValueError, OverflowError) as error:
                    raise Declined(f"{self.name}-{field} is not a date as YYYYMMDD[HHMM]") from error
        return None

    def day(self, field: int) -> date | None:
        """As it is written, in no time zone. A year alone, or a placeholder, is no date."""
        try:
            return datetime.strptime(self.get(field)[:8].ljust(8, "x"), "%Y%m%d").date()
        except ValueError:
            return None


def parse(block: bytes) -> list[Segment]:
    """The first segment is the MSH."""
    start = block.lstrip(b"\xef\xbb\xbf\r\n ")
    first = start[:4096].splitlines()[0].decode("latin-1") if start else ""
    if not (header := HEADER.match(first)) or len({header[1], *header[2]}) <= len(header[2]):
        raise Declined("the message does not begin with an MSH segment and its separators")
    declared = (first.split(header[1]) + [""] * 18)[17].split(header[2][1])
    encoding = next(filter(None, (CHARACTER_SETS.get(name.strip()) for name in declared)), "utf-8")
    text = start.decode(encoding, "replace")
    lines = re.split(r"\r\n?" if "\r" in text.rstrip() else r"[\r\n]+", text)
    if len(lines) > MOST_SEGMENTS or text.count(header[1]) > MOST_FIELDS:
        raise Declined(f"the message has over {MOST_SEGMENTS:,} segments or {MOST_FIELDS:,} fields")
    lines = [line.strip() for line in lines if line.strip()]
    for number, line in enumerate(lines, 1):
        if not re.match(rf"[A-Z][A-Z0-9]{{2}}({re.escape(header[1])}|$)", line):
            raise Declined(f"line {number} is not a segment")
        if number > 1 and line.startswith("MSH"):
            raise Declined("the block holds more than one message")
    between, (component, repeat, escape, part) = header[1], list(header[2][:4])
    notation = f"\r{between}{repeat}{component}{part}", escape, encoding
    rows = [line.split(between) for line in lines]
    rows[0].insert(1, between)  # MSH-1 is the separator itself
    sent = TIME.fullmatch(Segment(rows[0], *notation).get(7))
    return [Segment(fields, *notation, (sent and sent[6]) or "") for fields in rows]
