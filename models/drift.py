"""Recent scans beside a model's training data. It sees no outcomes, so it is a warning and never a validation."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from models.bundle import PERCENTILES, Bundle
from models.domain import FAR
from models.feature_names import in_words
from models.predictors.terms import Term
from models.risk import Risk

LEAST_SCANS = 20
# A feature is marked once its mean has moved this many training deviations, and over three standard errors.
NOTABLE_SHIFT = 0.5


@dataclass(frozen=True)
class Shift:
    """`deviations` is the recent mean less the training mean, in training standard deviations."""

    words: str
    trained: float
    recent: float
    deviations: float
    notable: bool


@dataclass(frozen=True)
class Drift:
    """Of the scans whose indication was confirmed. `percentiles` are of the risk from the images alone."""

    scans: int
    percentiles: list[float] | None
    withheld_share: float
    far_share: float
    reasons: list[tuple[str, int]]
    shifts: list[Shift]

    @property
    def is_enough(self) -> bool:
        return self.scans >= LEAST_SCANS


def measure_drift(bundle: Bundle, recent: Sequence[tuple[Risk, Mapping[str, float]]]) -> Drift | None:
    meant = [(risk, features) for risk, features in recent if risk.indication]
    if not meant:
        return None
    # Scans that were too far to score are the drift itself, so they stay in. Those with a fault do not.
    sound = [features for risk, features in meant if all(why.startswith(FAR) for why in risk.withheld)]
    scores = [bundle.imaging_score(features) for features in sound]
    cuts = statistics.quantiles(scores, n=100, method="inclusive") if len(scores) > 1 else None
    reasons = Counter(why.partition(" (")[0] for risk, _ in meant for why in risk.withheld)
    shifts = filter(None, (_shift(term, sound) for term in bundle.radiomics.terms))
    return Drift(
        scans=len(meant),
        percentiles=cuts and [cuts[percent - 1] for percent in PERCENTILES],
        withheld_share=sum(bool(risk.withheld) for risk, _ in meant) / len(meant),
        far_share=reasons[FAR] / len(meant),
        reasons=reasons.most_common(5),
        shifts=sorted(shifts, key=lambda shift: -abs(shift.deviations)),
    )


def _shift(term: Term, scans: Sequence[Mapping[str, float]]) -> Shift | None:
    values = [features[term.feature] for features in scans if term.feature in features]
    if not (values and term.is_standardised):
        return None
    recent = statistics.fmean(map(term.clipped, values))  # as the training mean was
    deviations = (recent - term.mean) / term.scale
    notable = abs(deviations) > max(NOTABLE_SHIFT, 3 / len(values) ** 0.5)
    return Shift(in_words(term.feature), term.mean, recent, deviations, notable)
