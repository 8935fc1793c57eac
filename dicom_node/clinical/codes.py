"""From a source's codes to Hepanode's facts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from analysis.plain import Plain
from dicom_node.config import FactName
from dicom_node.deploy import CODES
from models.clinical.facts import FACTS, Fact, fact_named
from models.tables.sheet import key

SYSTEMS = {
    "loinc": re.compile(r"ln$|.*loinc|.*2\.16\.840\.1\.113883\.6\.1$"),
    "icd10": re.compile(r"i10|.*icd.?10|.*2\.16\.840\.1\.113883\.6\.(3|90)$"),
    "snomed": re.compile(r"sct$|.*snomed|.*2\.16\.840\.1\.113883\.6\.96$"),
}
Listing = dict[FactName, tuple[Annotated[str, Field(min_length=1), AfterValidator(str.strip)], ...]]
# A code and its system, as the source names that.
Coding = tuple[str, str]


class CodeFile(Plain):
    loinc: Listing = Field(default_factory=dict)
    icd10: Listing = Field(default_factory=dict)
    snomed: Listing = Field(default_factory=dict)
    local: Listing = Field(default_factory=dict)
    answers: dict[Literal["yes", "no"], tuple[str, ...]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Codes:
    """`listed` holds each system's codes by fact, and `index` the facts by system and plain code."""

    listed: dict[str, dict[str, tuple[str, ...]]]
    index: dict[tuple[str, str], list[str]]

    @classmethod
    def load(cls, own: Path | None) -> "Codes":
        shipped, changes = dict(CodeFile.read(CODES)), dict(CodeFile.read(own) if own else CodeFile())
        listed = {system: lines | changes[system] for system, lines in shipped.items()}
        listed["local"] = {name: (name, *listed["local"].get(name, ())) for name in FACTS}
        index: dict[tuple[str, str], list[str]] = {}
        for system, lines in listed.items():
            for name, codes in lines.items():
                for code in codes:
                    index.setdefault((system, _plain(code)), []).append(name)
        return cls(listed, index)

    def facts(self, codings: Iterable[Coding]) -> list[Fact]:
        """One code can say several things, as K70.31 says cirrhosis and ascites."""
        names = (
            name
            for code, system in codings
            for place in _places(_plain(code), system.casefold())
            for name in self.index.get(place, ())
        )
        return [FACTS[name] for name in dict.fromkeys(names)]

    def answer(self, code: str) -> str:
        """The word yes or no for a coded answer, and any other code as it is."""
        return self.index.get(("answers", _plain(code)), [code])[0]

    def of(self, names: Iterable[str]) -> list[str]:
        """Every code under which an observation of these facts may stand."""
        systems = [self.listed[system] for system in (*SYSTEMS, "local")]
        return [
            code for name in names for lines in systems for code in lines.get(name, ()) if "*" not in code
        ]

    def in_sheet(self, name: str) -> Fact | None:
        return fact_named(name) or next(iter(self.facts([(name, ""), (key(name), "")])), None)


def _plain(code: str) -> str:
    return code.replace(".", "").casefold()


def _places(code: str, system: str) -> Iterator[tuple[str, str]]:
    """Where the index could list a code. One without a system could be of any."""
    named = [name for name, spelling in SYSTEMS.items() if spelling.match(system)] or ["local"]
    shortest = len(code.rstrip("0123456789"))
    for name in named if system else (*SYSTEMS, "local"):
        yield name, code
        yield from ((name, f"{code[:length]}*") for length in range(shortest, min(len(code), 12) + 1))
