"""Joining clinical factors to a score from the images."""

import numpy as np
from sklearn.linear_model import LinearRegression

from analysis.volume import Array
from models.bundle import INTEGRATED
from models.cohort.cohort import Cohort
from models.learning.filters import MOST_MISSING, Independent, Standardise
from models.ordinal.cutoffs import youden_cuts
from models.ordinal.scale import Scale
from models.ordinal.selection import forward_logistic, significant
from models.predictors.factors import DEMOGRAPHIC, FACTORS, LABORATORY, inputs_of
from models.predictors.staging import Blend, Stager
from models.predictors.terms import Term

MOST_VIF = 10


def factor_values(cohort: Cohort, name: str) -> Array:
    factor = FACTORS[name]
    rows = np.column_stack([cohort.clinical(need) for need in factor.inputs])
    return np.array([factor.formula(*row) if np.isfinite(row).all() else None for row in rows], float)


def candidates(cohort: Cohort) -> dict[str, Array]:
    """The factors that vary and are mostly known. Age and sex come with every scan, so alone they are none."""
    values = {
        name: factor_values(cohort, name)
        for name, factor in (DEMOGRAPHIC | LABORATORY).items()
        if set(factor.inputs).isdisjoint(cohort.names)  # one name cannot stand for a feature and an input
    }
    usable = {
        name: column
        for name, column in values.items()
        if np.isnan(column).mean() <= MOST_MISSING and np.ptp(np.nanpercentile(column, [2, 98])) > 0
    }
    return usable if usable.keys() & LABORATORY.keys() else {}


def blended(stager: Stager, scale: Scale, cohort: Cohort, score: Array) -> Stager | None:
    """None if no factor is selected.

    `score` is out of fold, so that it gets no more weight against the factors than it will earn.
    """
    if not (values := candidates(cohort)):
        return None
    raw, stage = np.column_stack(list(values.values())), cohort.stage
    scaler = Standardise().fit(raw)
    x = scaler.transform(raw)
    chosen = significant(x, stage)
    chosen = chosen[forward_logistic(x[:, chosen], cohort.event)]
    if not chosen.size:
        return None
    chosen = chosen[Independent(most=MOST_VIF).fit(x[:, chosen]).kept_]

    design = np.column_stack([score, x[:, chosen]])
    model = LinearRegression().fit(design, stage)
    names = np.array(list(values))
    factors = tuple(scaler.term(i, names, weight) for i, weight in zip(chosen, model.coef_[1:], strict=True))
    inputs = (_input(name, cohort.clinical(name)) for name in inputs_of(term.feature for term in factors))
    return stager.model_copy(
        update={
            "name": scale.names[INTEGRATED],
            "terms": (*stager.terms, *inputs),
            "blend": Blend(intercept=model.intercept_, weight=model.coef_[0], factors=factors),
            "cuts": youden_cuts(scale, stage, model.predict(design)),
        }
    )


def _input(name: str, values: Array) -> Term:
    """It acts only through the factors, so it has no weight of its own."""
    known = values[np.isfinite(values)]
    return Term(
        feature=name,
        mean=known.mean(),
        scale=known.std() or 1,
        coefficient=0,
        low=known.min(),
        high=known.max(),
    )
