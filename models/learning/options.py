"""The choices that a researcher has in training. They are stored in the model."""

from enum import StrEnum
from pathlib import Path

from pydantic import Field

from analysis.plain import Plain


class Learner(StrEnum):
    AUTO = "auto"
    PAPER = "paper"
    PENALISED = "penalised"


class Integration(StrEnum):
    SCORE = "score"
    LITERAL = "literal"


class Options(Plain):
    """`learner` is one of the recipe's. `pretrained` is a folder with a network's starting weights."""

    learner: str = Learner.AUTO
    pretrained: Path | None = None
    integration: Integration = Integration.SCORE
    folds: int = Field(10, ge=2, le=100)
    repeats: int = Field(1, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
