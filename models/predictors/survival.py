"""Models of the time to death."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from analysis.plain import Plain
from models.predictors.rater import Files, Rater, Rating
from models.predictors.terms import Share

GROUPS = ("Low risk", "Intermediate risk", "High risk")


class Alive(Plain):
    """The Kaplan-Meier share alive after `years`. Its 95 % interval is undefined while nobody has died."""

    years: PositiveInt
    share: Share
    interval: tuple[Share, Share] | None

    @property
    def time(self) -> str:
        return f"{self.years} year{'s' * (self.years > 1)}"


class Outlook(Plain):
    """How the held-out patients of one risk group fared, at those times that their follow-up supports."""

    patients: NonNegativeInt
    alive: tuple[Alive, ...]

    def sentences(self) -> list[str]:
        if not self.alive:
            return [
                "Too few held-out patients of this group were followed for a year to state their survival."
            ]
        return [
            f"Among {self.patients} held-out patients of this group, survival at {one.time} was {one.share:.0%}"
            + (" (95% interval {:.0%} to {:.0%}).".format(*one.interval) if one.interval else ".")
            for one in self.alive
        ]


class Forest(Rater):
    """A random survival forest on z-scored terms. Its score is the cumulative hazard, summed over the death times.

    The trees are in the bundle's `file`, whose SHA-256 is `digest`. A score at a cut-off is in the higher group.
    """

    kind: Literal["survival"]
    file: str
    digest: str
    cut_offs: tuple[float, float]
    outlooks: tuple[Outlook, Outlook, Outlook] | None = None

    def rate(self, values: Mapping[str, float], files: Files) -> Rating:
        # Commands that only list models should not wait for NumPy.
        from models.predictors.trees import stored_trees

        scaled = [term.scaled(values) for term in self.terms]
        score = stored_trees(self.file, self.digest, files).score(scaled)
        group = bisect_right(self.cut_offs, score)
        scale = "The score is {:.1f}; intermediate risk starts at {:.1f} and high risk at {:.1f}."
        outlook = self.outlooks[group].sentences() if self.outlooks else []
        return Rating(
            label=GROUPS[group], score=score, details=(scale.format(score, *self.cut_offs), *outlook)
        )
