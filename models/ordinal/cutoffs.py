"""Dividing a score into bands."""

import numpy as np

from analysis.volume import Array
from models.learning.learners import Logistic
from models.ordinal.scale import Scale
from models.predictors.staging import Cut
from models.statistics.roc import youden_threshold


def youden_cuts(scale: Scale, stage: Array, score: Array) -> tuple[Cut, ...]:
    """`score` must come from models that were fitted without each patient.

    Cut-offs that are found one by one can cross. That for an advanced stage then stands, and the others yield.
    """
    ones, advanced = np.ones(len(stage)), scale.recipe.first_advanced
    found = {start: youden_threshold(stage >= start, score, ones) for start in scale.starts}
    held = sorted((min if start < advanced else max)(cut, found[advanced]) for start, cut in found.items())
    lines = (Logistic().fit(score[:, None], stage >= start, ones) for start in scale.starts)
    return tuple(
        Cut(score=cut, line=(line.intercept_, line.coef_[0])) for cut, line in zip(held, lines, strict=True)
    )
