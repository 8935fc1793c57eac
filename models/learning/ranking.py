"""Ordering binned features by what gradient-boosted trees gain from them."""

from typing import Self

import numpy as np

from analysis.volume import Array
from models.extras import from_extra
from models.learning.filters import Filter

TREES = 100
# Of many near-copies a tree takes one by chance; showing each tree a share lets their gains even out.
SHARE_PER_TREE = 0.25
# LightGBM's own least leaf, which would leave a small cohort without any split.
LEAF_PATIENTS = 20


class Ranked(Filter):
    """Takes the columns of `Binned`, and passes on the `count` best features, each in its better binning."""

    def __init__(self, count: int, seed: int = 0) -> None:
        self.count = count
        self.seed = seed

    def fit(self, x: Array, event: Array | None = None) -> Self:
        lightgbm = from_extra("lightgbm")
        settings = {
            "objective": "binary",
            "feature_fraction": SHARE_PER_TREE,
            "min_data_in_leaf": min(LEAF_PATIENTS, max(len(x) // 5, 1)),
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "enable_bundle": False,  # no column is sparse
            "num_threads": 1,  # the folds already run side by side
            "verbosity": -1,
        }
        trees = lightgbm.train(settings, lightgbm.Dataset(x, event, params=settings), TREES)
        gains = trees.feature_importance("gain").reshape(2, -1)
        # The two binnings of a feature share its gain, so it is ranked by their sum.
        best = np.argsort(-gains.sum(axis=0), kind="stable")[: self.count]
        self.kept_ = best + gains.shape[1] * gains[:, best].argmax(axis=0)
        return self
