"""The intraclass correlation."""

import numpy as np

from analysis.volume import Array


def icc(ratings: Array) -> Array:
    """ICC(2,1), absolute agreement, of each feature in `ratings[rater, subject, feature]`.

    A subject that a rater lacks is left out for that feature. NaN where it is undefined.
    """
    complete = np.isfinite(ratings).all(axis=0)
    raters, subjects = len(ratings), complete.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        grand = np.where(complete, ratings, 0).sum(axis=(0, 1)) / (raters * subjects)
        centred = np.where(complete, ratings - grand, 0)
        between_subjects = raters * (centred.mean(axis=0) ** 2).sum(axis=0)
        between_raters = (centred.sum(axis=1) ** 2).sum(axis=0) / subjects
        rest = (centred**2).sum(axis=(0, 1)) - between_subjects - between_raters
        by_subject, by_rater = between_subjects / (subjects - 1), between_raters / (raters - 1)
        error = rest / ((subjects - 1) * (raters - 1))
        total = by_subject + (raters - 1) * error + raters * (by_rater - error) / subjects
        return np.where(subjects >= 3, (by_subject - error) / total, np.nan)
