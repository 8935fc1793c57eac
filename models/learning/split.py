"""The single split into training and test patients that a paper reports."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import train_test_split

from analysis.volume import Array
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS, smaller_group
from models.performance import LEAST_PER_GROUP


@dataclass(frozen=True)
class Split:
    """`words` says how the patients were divided, in whole sentences."""

    in_training: Array
    words: str


def at_random(cohort: Cohort, test_share: float, seed: int) -> Split:
    rows = np.arange(len(cohort))
    # A group of one, such as a single survivor, cannot be shared out.
    strata = cohort.event if np.bincount(cohort.event, minlength=2).min() > 1 else None
    training, _ = train_test_split(rows, test_size=test_share, stratify=strata, random_state=seed)
    words = f"A separate fit to a random {1 - test_share:.0%} is tested on the other {test_share:.0%}."
    return Split(np.isin(rows, training), words)


def by_date(cohort: Cohort, test_share: float, seed: int) -> Split:
    """The latest scans are the test, and no day is on both sides. Random where the dates do not allow that."""
    dates = np.array([patient.study_date for patient in cohort.patients])
    known = np.sort(dates[dates != ""])
    why = "The table gives no study dates"
    if known.size:
        first = known[int((1 - test_share) * len(known))]
        earlier = dates < first
        if (
            smaller_group(cohort.take(earlier)) >= LEAST_EVENTS
            and smaller_group(cohort.take(~earlier)) >= LEAST_PER_GROUP
        ):
            words = (
                f"A separate fit to the patients scanned before {first[:4]}-{first[4:6]}-{first[6:]} is tested "
                "on those scanned from that day on."
            )
            if undated := len(dates) - len(known):
                words += f" Scans without a date ({undated}) count as earlier."
            return Split(earlier, words)
        why = "The dates would leave too few patients with or without the outcome on one side"
    random = at_random(cohort, test_share, seed)
    return replace(random, words=f"{why}, so the split is random and not by date. {random.words}")
