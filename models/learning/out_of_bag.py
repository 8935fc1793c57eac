"""Judging a survival forest by the patients that each tree did not see."""

import numpy as np
from scipy import sparse

from analysis.volume import Array
from models.predictors.trees import Trees
from models.statistics.harrell import Pairs

PERMUTATIONS = 10


class OutOfBag:
    """One walk for each tree and each patient outside its sample. `scores` is each patient's mean over those."""

    def __init__(self, trees: Trees, x: Array, samples: list[Array]) -> None:
        unseen = np.array([np.bincount(sample, minlength=len(x)) == 0 for sample in samples])
        tree, self._rows = np.nonzero(unseen)
        self._trees, self._x, self._starts = trees, x, trees.roots[tree]
        self._counts = np.maximum(unseen.sum(axis=0), 1)
        asked = [np.empty((2, 0), int)]

        def value_of(walks: Array, columns: Array) -> Array:
            asked.append(np.array([walks, columns]))
            return np.asarray(x[self._rows[walks], columns])

        self._leaves = trees.descend(self._starts, value_of)
        self.scores: Array = np.bincount(self._rows, self._leaves, len(x)) / self._counts
        steps = np.hstack(asked)
        self._asking = sparse.csc_array((np.ones(steps.shape[1]), tuple(steps)), (len(tree), x.shape[1]))

    def importance(self, pairs: Pairs, seed: int) -> Array:
        """The fall in the C-index, with a row for each column and a column for each shuffle of it."""
        random, before = np.random.default_rng(seed), pairs.c_index(self.scores)
        falls = np.zeros((self._x.shape[1], PERMUTATIONS))
        for column in np.flatnonzero(np.diff(self._asking.indptr)).tolist():
            shuffles = random.permuted(np.tile(self._x[:, column], (PERMUTATIONS, 1)), axis=1)
            falls[column] = [before - pairs.c_index(row) for row in self.scores_with(column, shuffles)]
        return falls

    def scores_with(self, column: int, replacements: Array) -> Array:
        """The scores under each row of other values for a column. Only walks that ask for it are made again."""
        walks = self._asking.indices[slice(*self._asking.indptr[column : column + 2])]
        own, repeats = self._rows[walks], len(replacements)
        rows, replaced = np.tile(own, repeats), replacements[:, own].ravel()
        leaves = self._trees.descend(
            np.tile(self._starts[walks], repeats),
            lambda at, columns: np.where(columns == column, replaced[at], self._x[rows[at], columns]),
        )
        changes = leaves.reshape(repeats, -1) - self._leaves[walks]
        return np.asarray(self.scores + [np.bincount(own, c, len(self._x)) for c in changes] / self._counts)
