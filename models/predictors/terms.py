"""What every kind of model holds: its inputs, and how well it did."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from analysis.plain import Plain

Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")
]


class Bins(Plain):
    """Bins are numbered from 1, and each ends at its edge. `mean` and `scale` are those of the numbers."""

    equal: Literal["width", "frequency"]
    edges: Annotated[tuple[float, ...], Field(min_length=1)]
    mean: float
    scale: PositiveFloat

    @property
    def scores(self) -> list[float]:
        return [(number - self.mean) / self.scale for number in range(1, len(self.edges) + 2)]

    def score(self, value: float) -> float:
        return self.scores[bisect_left(self.edges, value)]

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if list(self.edges) != sorted(self.edges):
            raise ValueError("edges must not fall")
        return self


class Term(Plain):
    """Adds `coefficient * (value - mean) / scale` to the log-odds, with the value held within its limits.

    With `bins` it adds the coefficient times the bin's score. Mean, scale and limits still describe the
    feature itself, since a bin's number cannot show how far a scan or a site has moved.
    """

    feature: str
    mean: float
    scale: PositiveFloat
    coefficient: float
    low: float | None = None
    high: float | None = None
    bins: Bins | None = None

    def log_odds(self, features: Mapping[str, float]) -> float:
        """A feature that is missing counts as the training mean."""
        if self.bins:
            return (
                self.coefficient * self.bins.score(features[self.feature])
                if self.feature in features
                else 0.0
            )
        return self.coefficient * self.scaled(features)

    def scaled(self, features: Mapping[str, float]) -> float:
        return (self.clipped(features.get(self.feature, self.mean)) - self.mean) / self.scale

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
