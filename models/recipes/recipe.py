"""What a recipe states."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from analysis.protocol import UNENHANCED_ABDOMEN, Protocol
from analysis.regions.names import Region
from models.clinical.facts import FACTS, Flag

if TYPE_CHECKING:
    from models.bundle import Bundle
    from models.cohort.development import Development
    from models.cohort.table import Table
    from models.learning.options import Options
    from models.report.blocks import Page

# Told how many fits are done, and how many there are.
Progress = Callable[[int, int], None]


class Target(Enum):
    BINARY = auto()
    ORDINAL = auto()
    SURVIVAL = auto()


@dataclass(frozen=True)
class Report:
    """What training or validation comes to. `files` are those that the bundle names."""

    bundle: "Bundle"
    page: "Page"
    metrics: dict[str, Any]
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`name` is also the word for the recipe's indication in the config, and `title` heads its result."""

    name: str
    title: str
    outcome: str
    abbreviation: str
    population: str
    criteria: tuple[str, ...]
    protocol: Protocol
    target: Target
    # Other names that the outcome's column may have.
    outcome_columns: tuple[str, ...] = ()
    # For an event that counts only up to a time.
    horizon: str = ""
    horizon_days: int | None = None
    # For an ordinal target: each level's name, followed by its other spellings; and the first that is advanced.
    levels: tuple[str, ...] = ()
    first_advanced: int = 1
    # Regions that a healthy scan may lack; their features may be filled in from the training data.
    imputable: frozenset[Region] = frozenset()
    # The clinical predictors, by their names in `FACTS`. Age and sex are read for every recipe.
    clinical: tuple[str, ...] = ()
    # The first is the default.
    learners: tuple[str, ...] = ("paper",)
    # A module with the functions `train` and `evaluate`. It is named, so that scoring never loads what it needs.
    method: str

    @property
    def has_own_exam(self) -> bool:
        """Whether it needs other images or regions than those that every unenhanced study gets."""
        return self.protocol != UNENHANCED_ABDOMEN

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(name for name in self.clinical if isinstance(FACTS[name], Flag))

    @property
    def level_names(self) -> list[str]:
        return [spellings.split()[0] for spellings in self.levels]

    def train(self, data: "Development", options: "Options", progress: Progress) -> Report:
        report: Report = resolve_name(self.method).train(self, data, options, progress)
        return report

    def evaluate(self, bundle: "Bundle", table: "Table") -> Report:
        report: Report = resolve_name(self.method).evaluate(bundle, table)
        return report
