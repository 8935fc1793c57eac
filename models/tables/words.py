"""The words and IDs that people type into sheets."""

import re
from collections.abc import Mapping
from typing import TypeVar

from models.tables.numbers import is_blank
from models.tables.sheet import key

T = TypeVar("T")
PATIENT_TITLES = "patient_id patientid mrn patient_no patient_number subject_id subject patient id"
SEX_TITLES = "sex gender"


def spelt(words: Mapping[T, str]) -> dict[str, T]:
    return {word: meaning for meaning, listed in words.items() for word in listed.split()}


YES_NO = spelt(
    {True: "yes y 1 true t present positive pos", False: "no n 0 false f absent negative neg none"}
)
SEXES = spelt({"M": "m male man", "F": "f female woman w", "O": "o other"})


def read_word(cell: str, spellings: Mapping[str, T], expected: str) -> T | None:
    """None for a blank, which is unknown. Raises ValueError with words for the user."""
    if is_blank(cell):
        return None
    # Spreadsheets and data frames write 1 as 1.0. A sign or a question mark changes the meaning.
    word = key(re.sub(r"(?<=^[01])[.,]0+$", "", cell))
    if word not in spellings or re.search(r"^[^\w]|\?", cell):
        raise ValueError(f"'{cell}' is not {expected}")
    return spellings[word]


def read_id(cell: str) -> str:
    """Text as it stands, leading zeros included."""
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", cell):
        raise ValueError(
            f"'{cell}' has lost digits to a spreadsheet's number format; format the column as text"
        )
    # A data frame writes a column of whole numbers as 12.0 once it has a gap.
    return "" if is_blank(cell) else re.sub(r"^(\d+)[.,]0$", r"\1", cell).removeprefix("'")
