"""The last step of a pipeline, which regresses the stage, and the fitted pipeline as plain data.

`coef_` is each column's weight in the rule for scans that are far from the training data.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR

from analysis.volume import Array
from models.learning.learners import as_predictor
from models.predictors.packing import pack
from models.predictors.staging import Cut, Regressor, Stager
from models.predictors.trees import Trees

EPSILON = 0.1
# The paper gives no settings, so these are the usual ones for regression.
TREES, LEAST_SPLIT, SHARE_TRIED = 500, 5, 1 / 3
RIDGE_PENALTIES = np.geomspace(1, 1e5, 21)


class Learner(BaseEstimator):  # type: ignore[misc]
    regressor: Regressor | None = None
    coef_: Array
    intercept_: float

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def predict(self, x: Array) -> Array:
        return np.asarray(self.model_.predict(x))

    def arrays(self) -> dict[str, Array]:
        raise NotImplementedError


class SupportVectors(Learner):
    """As R's e1071 does by default: cost 1, gamma 1/p, and the stage z-scored, so that epsilon is in deviations."""

    regressor = Regressor(form="kernel", file="support-vectors.npz")

    def fit(self, x: Array, stage: Array) -> Self:
        # Scaling the cost and the tube is the same as z-scoring the stage and scaling the answer back.
        spread = stage.std(ddof=1)
        self.model_ = SVR(gamma=1 / x.shape[1], C=spread, epsilon=EPSILON * spread).fit(x, stage)
        self.coef_, self.intercept_ = np.ones(x.shape[1]), float(self.model_.intercept_[0])
        return self

    def arrays(self) -> dict[str, Array]:
        model = self.model_
        return {
            "support": model.support_vectors_,
            "weights": model.dual_coef_[0],
            "gamma": np.array(model.gamma),
        }


def undersampled(stage: Array, seed: int) -> Array:
    """Rows that hold as many of each stage as there are of the rarest."""
    random, (levels, counts) = np.random.default_rng(seed), np.unique(stage, return_counts=True)
    drawn = [random.choice(np.flatnonzero(stage == level), counts.min(), replace=False) for level in levels]
    return np.sort(np.concatenate(drawn))


class Linear(Learner):
    """Fitted to undersampled rows."""

    def fit(self, x: Array, stage: Array) -> Self:
        rows = undersampled(stage, self.seed)
        self.model_ = self._new().fit(x[rows], stage[rows])
        self.coef_, self.intercept_ = self.model_.coef_, float(self.model_.intercept_)
        return self

    def _new(self) -> BaseEstimator:
        return LinearRegression()


class Ridge(Linear):
    """The penalty is chosen by leaving out one patient at a time."""

    def _new(self) -> BaseEstimator:
        return RidgeCV(RIDGE_PENALTIES)


class Forest(Learner):
    """Fitted to undersampled rows."""

    regressor = Regressor(form="forest", file="forest.npz")

    def fit(self, x: Array, stage: Array) -> Self:
        rows = undersampled(stage, self.seed)
        self.model_ = RandomForestRegressor(
            TREES, min_samples_split=LEAST_SPLIT, max_features=SHARE_TRIED, random_state=self.seed
        ).fit(x[rows], stage[rows])
        # A column of weight zero would get no term, and the trees count on their columns' places.
        self.coef_, self.intercept_ = np.maximum(self.model_.feature_importances_, 1e-12), 0.0
        return self

    def arrays(self) -> dict[str, Array]:
        return vars(Trees.of(self.model_))


def as_stager(
    pipeline: Pipeline, columns: Sequence[str], name: str, labels: tuple[str, ...], cuts: tuple[Cut, ...]
) -> tuple[Stager, dict[str, bytes]]:
    """The model and the files that it names."""
    linear, learner = as_predictor(pipeline, columns), pipeline["learner"]
    stager = Stager(
        kind="staging",
        name=name,
        labels=labels,
        cuts=cuts,
        terms=linear.terms,
        intercept=linear.intercept,
        regressor=learner.regressor,
    )
    return stager, {learner.regressor.file: pack(learner.arrays())} if learner.regressor else {}
