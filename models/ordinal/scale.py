"""How a recipe's stages fall into the bands that its model tells apart."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS
from models.recipes.recipe import Recipe

# With fewer, some inner fold would have none to set a cut-off by.
LEAST_PER_BAND = 5


@dataclass(frozen=True, kw_only=True)
class Scale:
    recipe: Recipe
    labels: tuple[str, ...]
    # For each band but the first: the stage at which it begins, and the words for that stage and those above.
    starts: dict[int, str]
    # What the models' scores are called, and those of `FACTORS` that they are compared with.
    names: dict[str, str]
    rivals: tuple[str, ...] = ()
    by_obuchowski: bool = False

    @property
    def advanced(self) -> str:
        return self.starts[self.recipe.first_advanced]

    @property
    def metric(self) -> str:
        """The figure that a model is judged by."""
        return "Obuchowski index" if self.by_obuchowski else f"AUC for {self.advanced}"

    def band(self, stage: Array) -> Array:
        return np.asarray(np.searchsorted(list(self.starts), stage, "right"))

    def check_enough(self, cohort: Cohort) -> None:
        counts = np.bincount(self.band(cohort.stage), minlength=len(self.labels))
        if counts.min() < LEAST_PER_BAND or min(cohort.event.sum(), (~cohort.event).sum()) < LEAST_EVENTS:
            listed = ", ".join(
                f"{count} of {label}" for label, count in zip(self.labels, counts, strict=True)
            )
            raise Declined(
                f"too few patients: the development set has {listed}; it needs at least {LEAST_PER_BAND} of each, "
                f"and {LEAST_EVENTS} each with and without {self.advanced}"
            )
