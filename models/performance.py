"""Predictions for a set of patients, and how good they were."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import brier_score_loss, confusion_matrix

from analysis.errors import Declined
from analysis.volume import Array
from models.bundle import PERCENTILES, RADIOMICS, Reference
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.predictors.logistic import Predictor
from models.predictors.terms import Validation
from models.statistics.benefit import idi
from models.statistics.calibration import RiskGroups, calibration_intercept, calibration_slope
from models.statistics.estimate import Estimate, Proportion, over_repeats
from models.statistics.roc import auc, auc_difference

LEAST_PER_GROUP = 2


@dataclass(frozen=True)
class Performance:
    """`confusion` counts patients as [[true negative, false positive], [false negative, true positive]]."""

    patients: int
    events: int
    auc: Estimate
    observed_risk: float
    predicted_risk: float
    brier: float
    slope: Estimate | None
    intercept: Estimate
    hosmer_lemeshow_p: float
    confusion: list[list[int]] | None
    sensitivity: Proportion | None
    specificity: Proportion | None
    ppv: Proportion | None
    npv: Proportion | None
    accuracy: Proportion | None

    def as_validation(self, how: str) -> Validation:
        slope = self.slope.value if self.slope else None
        low, high = self.auc.low, self.auc.high
        return Validation(
            auc=min(self.auc.value, 1),
            auc_low=min(low, 1),
            auc_high=high,
            patients=self.patients,
            how=how,
            calibration_slope=slope,
        )


@dataclass(frozen=True)
class Predictions:
    """For each model, one row of probabilities and of thresholds for each repeat of a cross-validation.

    A probability is NaN where the model could not score, and a threshold where it has none.
    """

    name: str
    cohort: Cohort
    probability: dict[str, Array]
    threshold: dict[str, Array]
    far: Array
    apparent: bool = False
    cross_validated: bool = False

    @classmethod
    def of(
        cls, name: str, cohort: Cohort, predictors: Mapping[str, Predictor], domain: Domain | None
    ) -> "Predictions":
        return cls(
            name,
            cohort,
            {model: cohort.probabilities(predictor)[None] for model, predictor in predictors.items()},
            {model: np.full((1, len(cohort)), p.threshold, float) for model, p in predictors.items()},
            cohort.far(predictors[RADIOMICS].terms, domain)[None],
        )

    def usable(self, *models: str, among: Array | bool = True) -> Array | None:
        """The patients with an outcome whom all `models` scored; None if they are too few to judge by."""
        rows = ~self.cohort.censored & among
        for model in models:
            rows = rows & np.isfinite(self.probability[model][0])
        event = self.cohort.event[rows]
        return rows if min(event.sum(), (~event).sum()) >= LEAST_PER_GROUP else None

    def sample(self, model: str, rows: Array, repeat: int = 0) -> tuple[Array, Array, Array]:
        """Event, probability and weight, in the order in which the statistics take them."""
        return self.cohort.event[rows], self.probability[model][repeat, rows], self.cohort.weights[rows]

    def reference(self, predictor: Predictor) -> Reference:
        percentiles = np.percentile(self.cohort.probabilities(predictor), PERCENTILES)
        return Reference(percentiles=tuple(percentiles.tolist()), far_share=float(self.far.mean()))

    def performance(self, model: str, among: Array | bool = True) -> Performance | None:
        """The AUC and its variance are means over the repeats; the rest is from the first."""
        if (rows := self.usable(model, among=among)) is None:
            return None
        areas = (auc(*self.sample(model, rows, repeat)) for repeat in range(len(self.probability[model])))
        event, probability, weights = sample = self.sample(model, rows)
        threshold = self.threshold[model][0, rows]
        flagged, banded = probability >= threshold, bool(np.isfinite(threshold).all())

        def share_right(group: Array) -> Proportion | None:
            return Proportion.of((flagged == event)[group], weights[group]) if banded else None

        return Performance(
            patients=len(event),
            events=int(event.sum()),
            auc=over_repeats(areas, cross_validated=self.cross_validated),
            observed_risk=float(np.average(event, weights=weights)),
            predicted_risk=float(np.average(probability, weights=weights)),
            brier=float(brier_score_loss(event, probability, sample_weight=weights)),
            slope=calibration_slope(*sample),
            intercept=calibration_intercept(*sample),
            hosmer_lemeshow_p=RiskGroups.of(*sample, 10).hosmer_lemeshow(fitted_here=self.apparent)[1],
            confusion=confusion_matrix(event, flagged).tolist() if banded else None,
            sensitivity=share_right(event),
            specificity=share_right(~event),
            ppv=share_right(flagged),
            npv=share_right(~flagged),
            accuracy=share_right(np.ones(len(event), bool)),
        )

    def headline(self) -> Performance:
        """The radiomics model's performance. It is the one that can score every scan."""
        if (found := self.performance(RADIOMICS)) is None:
            raise Declined(f"{self.name} has too few patients with and without the outcome")
        return found

    def gain(self, new: str, old: str) -> tuple[Estimate, Estimate] | None:
        """The difference in AUC and the IDI, on the patients whom both models scored."""
        if (rows := self.usable(new, old)) is None:
            return None
        event, first, weights = self.sample(new, rows)
        second = self.probability[old][0, rows]
        return auc_difference(event, first, second, weights), idi(event, first, second, weights)
