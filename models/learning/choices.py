"""The steps that recipes share, in the words that a bundle stores."""

import numpy as np

from models.cohort.table import LEAST_PAIRS, Table
from models.learning.filters import MOST_MISSING
from models.learning.options import Learner, Options
from models.learning.recalibration import SLOPE_PRIOR_SD

SCANS = "One for each patient: the earliest, or the first in the table."
SCALING = (
    f"Inputs that are constant or missing in over {MOST_MISSING:.0%} are dropped. The rest are clipped to their "
    "1st and 99th percentile and z-scored, and a missing feature counts as the mean."
)
LEARNERS = {Learner.PAPER: "the paper's selection", Learner.PENALISED: "the plain LASSO"}


def reproducibility(table: Table, least: float) -> str:
    if (repeats := table.cohort.repeats) is None:
        return f"Skipped: there are no second masks for at least {LEAST_PAIRS} patients."
    pairs = int(np.isfinite(repeats).any(axis=1).sum())
    return f"Features with ICC(2,1) above {least} between automatic and {table.second_masks} masks of {pairs} patients."


def calibration(inner_folds: int) -> str:
    return (
        f"Intercept and slope fitted to {inner_folds}-fold out-of-fold predictions, the slope with a normal "
        f"prior of 1 ± {SLOPE_PRIOR_SD}. The threshold is Youden's on the same predictions."
    )


def validation(options: Options) -> str:
    return (
        f"{options.repeats} × {options.folds} stratified outer folds, with every step above repeated inside "
        f"each. Seed {options.seed}."
    )
