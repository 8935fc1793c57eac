"""Fitting the survival forests to one set of patients.

A nested validation calls exactly this on each outer fold, so what it measures is what is deployed.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.volume import Array
from models.bundle import INTEGRATED, RADIOMICS
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS
from models.domain import Domain
from models.extras import from_extra
from models.learning.filters import MOST_MISSING, Standardise, Uncorrelated
from models.learning.out_of_bag import OutOfBag
from models.learning.risk_groups import LEAST_IN_GROUP, cut_offs
from models.predictors.packing import pack
from models.predictors.survival import GROUPS, Forest
from models.predictors.trees import Trees
from models.statistics.harrell import Pairs

TREES, LEAST_TO_SPLIT, LEAST_IN_LEAF = 1000, 10, 15
MOST_CORRELATION = 0.9
MOST_TERMS = 30
MOST_TIMES = 150
LEAST_PATIENTS = len(GROUPS) * LEAST_IN_GROUP


@dataclass(frozen=True)
class Grown:
    """`importance` has a row for each term, and `inputs` counts the columns that enter each step."""

    forest: Forest
    content: bytes
    out_of_bag: Array
    importance: Array
    inputs: tuple[int, int, int]


@dataclass(frozen=True)
class Forests:
    grown: dict[str, Grown]
    domain: Domain | None

    @property
    def predictors(self) -> dict[str, Forest]:
        return {model: one.forest for model, one in self.grown.items()}

    @property
    def files(self) -> dict[str, bytes]:
        return {one.forest.file: one.content for one in self.grown.values()}


def is_enough(cohort: Cohort) -> bool:
    return len(cohort) >= LEAST_PATIENTS and int(cohort.event.sum()) >= LEAST_EVENTS


def fit_forests(cohort: Cohort, clinical: Sequence[str], seed: int) -> Forests:
    """The integrated model takes the clinical inputs that are mostly known, and the patients who have all those."""
    grown = {RADIOMICS: _fit(RADIOMICS, cohort, cohort.names, seed)}
    known = {name: np.isfinite(cohort.clinical(name)) for name in clinical if name not in cohort.names}
    if usable := [name for name, rows in known.items() if rows.mean() >= 1 - MOST_MISSING]:
        complete = cohort.take(np.all([known[name] for name in usable], axis=0))
        if is_enough(complete):
            grown[INTEGRATED] = _fit(INTEGRATED, complete, (*usable, *cohort.names), seed)
    return Forests(grown, Domain.covering(cohort.conditions))


def _fit(model: str, cohort: Cohort, names: Sequence[str], seed: int) -> Grown:
    values = np.column_stack([cohort.column(name) for name in names])
    scaling = Standardise().fit(values)
    scaled, pairs = scaling.transform(values), Pairs(cohort.days, cohort.event)
    periods = periods_of(cohort.days, cohort.event)

    def grow(columns: Array) -> tuple[Trees, Array, Array]:
        x = np.ascontiguousarray(scaled[:, columns], np.float32)
        forest = library_forest(x, periods, cohort.event, seed)
        trees = Trees.of(forest)
        unseen = OutOfBag(trees, x, forest.estimators_samples_)
        return trees, unseen.scores, unseen.importance(pairs, seed)

    columns = candidates = Uncorrelated(MOST_CORRELATION, significance=None).fit(scaled).kept_
    trees, scores, importance = grow(columns)
    if len(columns) > MOST_TERMS:
        columns = columns[np.argsort(-importance.mean(axis=1), kind="stable")[:MOST_TERMS]]
        trees, scores, importance = grow(columns)

    named, weights = np.array(names), np.maximum(importance.mean(axis=1), 0)
    terms = tuple(scaling.term(i, named, weight) for i, weight in zip(columns, weights, strict=True))
    content = pack(vars(trees))
    predictor = Forest(
        kind="survival",
        terms=terms,
        file=f"{model}-trees.npz",
        digest=hashlib.sha256(content).hexdigest(),
        cut_offs=cut_offs(cohort.days, cohort.event, scores),
    )
    return Grown(predictor, content, scores, importance, (len(names), len(scaling.kept_), len(candidates)))


def periods_of(days: Array, died: Array) -> Array:
    """Each time as the number of a period that starts with a death, since a split costs a step for each time.

    The trees go by the order of deaths alone, so nothing changes unless those have over `MOST_TIMES` times.
    """
    starts = np.unique(days[died])
    if len(starts) > MOST_TIMES:
        starts = starts[np.arange(MOST_TIMES) * len(starts) // MOST_TIMES]
    return np.asarray(np.searchsorted(starts, days, "right") + 1)


def library_forest(x: Array, days: Array, died: Array, seed: int) -> Any:
    forest = from_extra("sksurv.ensemble").RandomSurvivalForest(
        TREES,
        min_samples_split=LEAST_TO_SPLIT,
        min_samples_leaf=LEAST_IN_LEAF,
        max_features="sqrt",
        random_state=seed,
        low_memory=True,  # each leaf keeps its score, and no curves
    )
    return forest.fit(x, from_extra("sksurv.util").Surv.from_arrays(died, days))
