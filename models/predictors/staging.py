"""Models that place a patient on an ordered scale."""

from typing import Literal

from models.predictors.rater import Rater


class Stager(Rater):
    kind: Literal["staging"]
