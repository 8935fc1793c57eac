"""What a report is made of, and its rendering. All text is escaped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, StrictUndefined


@dataclass(frozen=True)
class Grid:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    caption: str
    data_url: str


Blocks = list[str | Grid | Picture]


@dataclass(frozen=True)
class Section:
    """A string among the `blocks` is a paragraph."""

    title: str
    blocks: Sequence[str | Grid | Picture]


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    lead_words: str
    warnings: Sequence[str] = field(default_factory=list)
    sections: Sequence[Section] = field(default_factory=list)

    def html(self) -> bytes:
        return render(Path(__file__).with_name("page.html"), page=self)


def render(template: Path, **values: object) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template.read_text(encoding="utf-8")).render(values).encode()
