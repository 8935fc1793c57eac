"""Reading the fields that the searches share."""

from collections.abc import Mapping
from datetime import date

from fastapi import HTTPException

PAGE_ROWS = 50


def day_range(fields: Mapping[str, str]) -> tuple[date | None, date | None]:
    try:
        first, last = (
            date.fromisoformat(fields[name]) if fields.get(name) else None for name in ("from", "to")
        )
    except ValueError as error:
        raise HTTPException(400, "Write a date as 2027-01-31.") from error
    return first, last


def whole_number(fields: Mapping[str, str], name: str) -> int | None:
    text = fields.get(name, "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise HTTPException(400, f"The field {name} takes a whole number.")
    return int(text) if text else None
