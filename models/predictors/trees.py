"""The trees of a forest as flat arrays, all walked at once."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.errors import SetupError
from models.predictors.packing import unpack
from models.predictors.rater import Files

if TYPE_CHECKING:
    from analysis.volume import Array


@dataclass(frozen=True)
class Trees:
    """`roots` has an entry for each tree, and the others one for each node. A leaf's `column` is negative."""

    roots: "Array"
    column: "Array"
    threshold: "Array"
    left: "Array"
    right: "Array"
    value: "Array"

    @classmethod
    def of(cls, forest: Any) -> "Trees":
        """From a fitted forest of scikit-learn or scikit-survival that has one number in each leaf."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        column, threshold, left, right, value = (
            np.concatenate([getattr(tree, part).ravel() for tree in trees])
            for part in ("feature", "threshold", "children_left", "children_right", "value")
        )
        shift = np.repeat(roots, sizes)
        return cls(roots, column, threshold, left + shift, right + shift, value)

    def descend(self, starts: "Array", value_of: Callable[["Array", "Array"], "Array"]) -> "Array":
        """The leaf value for each start. `value_of` is given the walks still under way, and the column each needs."""
        nodes = starts.copy()
        walking = np.flatnonzero(self.column[nodes] >= 0)
        while walking.size:
            at = nodes[walking]
            goes_left = value_of(walking, self.column[at]) <= self.threshold[at]
            nodes[walking] = at = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.column[at] >= 0]
        return np.asarray(self.value[nodes])

    def score(self, scaled: Sequence[float]) -> float:
        # The libraries compare in single precision.
        row = np.array(scaled, np.float32)
        row[np.isnan(row)] = 0
        return float(self.descend(self.roots, lambda _, columns: row[columns]).mean())


@dataclass(frozen=True)
class _Source:
    name: str
    digest: str
    files: Files = field(compare=False)


def stored_trees(name: str, digest: str, files: Files) -> Trees:
    """Read once for each digest, since reading takes far longer than scoring."""
    return _read(_Source(name, digest, files))


@lru_cache(maxsize=8)
def _read(source: _Source) -> Trees:
    content = source.files(source.name)
    if hashlib.sha256(content).hexdigest() != source.digest:
        raise SetupError(f"{source.name} is not the file that the model was made with")
    return Trees(**unpack(content))
