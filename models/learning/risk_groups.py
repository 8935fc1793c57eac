"""Two cut-offs that part patients into three risk groups, by hierarchical log-rank splits."""

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array
from models.statistics.hazards import log_rank_scan

LEAST_IN_GROUP = 25


def cut_offs(days: Array, died: Array, score: Array) -> tuple[float, float]:
    """The best split of everyone that leaves room for another, then the best split of either side.

    The tests are one-sided, so that the higher scores are the ones that die sooner.
    """
    order = np.argsort(score, kind="stable")
    days, died, score = days[order], died[order], score[order]
    places = np.flatnonzero(np.diff(score) > 0) + 1

    def splits(start: int, stop: int) -> list[tuple[float, int]]:
        statistic = log_rank_scan(days[start:stop], died[start:stop])
        inside = places[(places >= start + LEAST_IN_GROUP) & (places <= stop - LEAST_IN_GROUP)]
        return [(float(statistic[place - start]), int(place)) for place in inside]

    for _, first in sorted(splits(0, len(score)), reverse=True):
        if further := splits(0, first) + splits(first, len(score)):
            low, high = (float(score[k - 1 : k + 1].mean()) for k in sorted((first, max(further)[1])))
            return low, high
    raise Declined(
        f"three risk groups of at least {LEAST_IN_GROUP} cannot be made: {len(score)} patients have "
        f"{len(places) + 1} different scores"
    )
