"""The templates, which escape everything, and how they write times and amounts."""

from datetime import datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from dicom_node import __version__
from dicom_node.clock import DAY, HOUR, local_time
from dicom_node.results import clinical_wording, wording
from dicom_node.store.overview import plain_state

BIDI_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


def moment(when: float | str | datetime | None) -> str:
    if when is None:
        return ""
    known = datetime.fromisoformat(when) if isinstance(when, str) else when
    return f"{known if isinstance(known, datetime) else local_time(known):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    for unit, size in (("days", DAY), ("h", HOUR), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.{seconds < 10:d}f} s"


def dicom_day(text: str) -> str:
    return f"{text[:4]}-{text[4:6]}-{text[6:]}" if len(text) == 8 else text


def _plain(value: object) -> object:
    """Without the characters by which a header could turn the numbers after it round."""
    return "" if value is None else value.translate(BIDI_CONTROLS) if type(value) is str else value


TEMPLATES = Environment(
    loader=PackageLoader("dicom_node.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=_plain,
)
TEMPLATES.filters |= {"moment": moment, "duration": duration, "day": dicom_day, "plain_state": plain_state}
TEMPLATES.filters |= {"percent": wording.percent, "sentence": wording.sentence}
TEMPLATES.globals |= {
    "wording": wording,
    "clinical_wording": clinical_wording,
    "software": f"Hepanode {__version__}",
}


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(f"{template}.html").render(values), status)
