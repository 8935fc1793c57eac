"""The time-dependent AUC: those dead by a day against those alive after it."""

import numpy as np

from analysis.volume import Array
from models.statistics.censoring import censoring_weights
from models.statistics.estimate import Estimate
from models.statistics.roc import auc

LEAST_EACH = 5


def auc_at(day: float, days: Array, died: Array, score: Array) -> Estimate | None:
    """Weighted for those censored earlier. None with too few on either side."""
    dead, alive = died & (days <= day), days > day
    if min(dead.sum(), alive.sum()) < LEAST_EACH:
        return None
    known = dead | alive
    return auc(dead[known], score[known], censoring_weights(np.minimum(days, day), ~known)[known])
