"""What a recipe states."""

from dataclasses import dataclass

from analysis.regions.names import Region


@dataclass(frozen=True)
class Recipe:
    """`name` is also the word for the recipe's indication in the config."""

    name: str
    outcome: str
    abbreviation: str
    horizon: str
    population: str
    criteria: tuple[str, ...]
    # Regions that a healthy scan may lack; their features may be filled in from the training data.
    imputable: frozenset[Region]
