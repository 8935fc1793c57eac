"""What every kind of model holds: its inputs, and how well it did."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from analysis.plain import Plain

Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")
]


class Term(Plain):
    """Adds `coefficient * (value - mean) / scale` to the log-odds, with the value held within its limits."""

    feature: str
    mean: float
    scale: PositiveFloat
    coefficient: float
    low: float | None = None
    high: float | None = None

    def log_odds(self, features: Mapping[str, float]) -> float:
        """A feature that is missing counts as the training mean."""
        return (
            self.coefficient * (self.clipped(features.get(self.feature, self.mean)) - self.mean) / self.scale
        )

    def clipped(self, value: float) -> float:
        return value if self.low is None or self.high is None else min(max(value, self.low), self.high)

    @property
    def is_standardised(self) -> bool:
        """An imported term with a mean of 0 and a scale of 1 says nothing of its training data."""
        return self.low is not None or (self.mean, self.scale) != (0, 1)

    def times(self, factor: float) -> "Term":
        return self.model_copy(update={"coefficient": self.coefficient * factor})


class Validation(Plain):
    """Discrimination on patients that the model was not fitted to, with its 95 % interval."""

    # Which of the AUC and its relatives this is. For each of them, chance is 0.5.
    metric: Words = "AUC"
    auc: Share
    auc_low: Share
    auc_high: Share
    patients: PositiveInt
    how: Words
    calibration_slope: float | None = None

    @property
    def beats_chance(self) -> bool:
        return self.auc_low > 0.5

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.auc_low <= self.auc <= self.auc_high:
            raise ValueError("auc must lie between auc_low and auc_high")
        return self
