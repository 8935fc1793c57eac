"""What a recipe states."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from analysis.regions.names import Region

if TYPE_CHECKING:
    from models.cohort.development import Development
    from models.learning.options import Options
    from models.training import Progress, Trained


@dataclass(frozen=True)
class Recipe:
    """`name` is also the word for the recipe's indication in the config."""

    name: str
    outcome: str
    abbreviation: str
    horizon: str
    horizon_days: int
    population: str
    criteria: tuple[str, ...]
    # Regions that a healthy scan may lack; their features may be filled in from the training data.
    imputable: frozenset[Region]
    # The yes-or-no clinical predictors, by their names in `FACTS`.
    flags: tuple[str, ...]
    train: Callable[["Recipe", "Development", "Options", "Progress"], "Trained"]
