"""The base of the models whose answer is a stage or a group, and not a probability."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from analysis.plain import Plain
from models.predictors.terms import Term, Validation

if TYPE_CHECKING:
    from analysis.volume import Array

# Gives the content of one of a bundle's files, by its name.
Files = Callable[[str], bytes]


class Rating(Plain):
    """`label` is the answer in two or three words, `score` the number behind it, and `details` whole sentences."""

    label: str
    score: float
    details: tuple[str, ...] = ()


class Rater(Plain):
    """`terms` lists every input, clinical ones too, with its training mean, scale and limits.

    A term's coefficient is its weight in the rule for scans that are far from the training data.
    """

    terms: tuple[Term, ...]
    validation: Validation | None = None

    def rate(self, values: Mapping[str, float], files: Files) -> Rating:
        raise NotImplementedError

    def look(self, slices: "Array", files: Files) -> dict[str, float]:
        """The inputs that a network makes from the liver's slices. They are stored with the other features."""
        return {}

    @property
    def learned(self) -> tuple[str, ...]:
        """The names of those inputs."""
        return ()
