"""Turning each feature into the number of its bin. It does not look at the outcome."""

from typing import Self

import numpy as np

from analysis.volume import Array
from models.learning.filters import Standardise
from models.predictors.terms import Bins, Term

BINS = 10


class Binned(Standardise):
    """Gives z-scored bin numbers: all features by equal widths, then all again by equal frequencies.

    The widths span the clipped range, or one extreme value would put all others into a single bin.
    """

    def fit(self, x: Array, event: Array | None = None) -> Self:
        super().fit(x)
        shares = np.arange(1, BINS) / BINS
        # NumPy's own goes column by column where values may be missing, which takes a second at this size.
        ordered = np.sort(x[:, self.kept_], axis=0)
        places = shares[:, None] * (np.isfinite(ordered).sum(axis=0) - 1)
        below, above = (np.take_along_axis(ordered, to(places).astype(int), 0) for to in (np.floor, np.ceil))
        by_width = self.low_ + shares[:, None] * (self.high_ - self.low_)
        self.edges_ = np.hstack([by_width, below + places % 1 * (above - below)])
        numbers = self._numbers(x)
        spread = np.nanstd(numbers, axis=0)
        self.bin_mean_, self.bin_scale_ = np.nanmean(numbers, axis=0), np.where(spread > 0, spread, 1)
        return self

    def transform(self, x: Array) -> Array:
        return np.asarray(np.nan_to_num((self._numbers(x) - self.bin_mean_) / self.bin_scale_))

    def _numbers(self, x: Array) -> Array:
        values = np.tile(x[:, self.kept_], 2)
        return np.where(np.isnan(values), np.nan, 1 + (values > self.edges_[:, None]).sum(axis=0))

    def term(self, column: int, names: Array, coefficient: float) -> Term:
        """One output column as plain data. `names` are the input's columns."""
        by_frequency, i = divmod(column, len(self.kept_))
        bins = Bins(
            equal="frequency" if by_frequency else "width",
            edges=tuple(self.edges_[:, column].tolist()),
            mean=self.bin_mean_[column],
            scale=self.bin_scale_[column],
        )
        return super().term(i, names, coefficient).model_copy(update={"bins": bins})
