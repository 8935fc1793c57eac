"""Models of the time to death."""

from typing import Literal

from models.predictors.rater import Rater


class Forest(Rater):
    kind: Literal["survival"]
