"""Patients with their features and outcomes, one scan each."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from analysis.volume import Array
from models.clinical.baseline import CLINICAL_INPUTS
from models.cohort.outcome import Fate
from models.cohort.record import Record
from models.domain import Conditions, Domain, far_from_training
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.statistics.censoring import censoring_weights


@dataclass(frozen=True)
class Patient:
    """`study_date` is YYYYMMDD or empty. `slices` is a .npy file of the liver's slices, where a recipe has them.

    `key` is the same for all of a patient's scans that one account has extracted, and empty in another tool's table.
    """

    record: Record
    fate: Fate
    conditions: Conditions
    study_date: str = ""
    slices: Path | None = None
    key: str = ""


@dataclass(frozen=True)
class Cohort:
    """NaN is missing. `repeats` holds the same features from second masks, in the rows that have them."""

    patients: list[Patient]
    names: tuple[str, ...]
    features: Array
    repeats: Array | None
    flag_names: tuple[str, ...]
    horizon_days: int | None

    def __len__(self) -> int:
        return len(self.patients)

    def take(self, rows: Array) -> "Cohort":
        return replace(
            self,
            patients=[self.patients[row] for row in np.arange(len(self))[rows]],
            features=self.features[rows],
            repeats=None if self.repeats is None else self.repeats[rows],
        )

    def without_lookalikes(self, needed: Collection[str]) -> "Cohort":
        """Drops features named like a clinical input, or a number of unknown unit would stand in for that input."""
        keep = [
            place for place, name in enumerate(self.names) if name in needed or name not in CLINICAL_INPUTS
        ]
        return replace(
            self,
            names=tuple(self.names[place] for place in keep),
            features=self.features[:, keep],
            repeats=None if self.repeats is None else self.repeats[:, keep],
        )

    def count(self, fate: Fate) -> int:
        return sum(patient.fate is fate for patient in self.patients)

    @cached_property
    def event(self) -> Array:
        return np.array([patient.fate is Fate.EVENT for patient in self.patients], bool)

    @cached_property
    def censored(self) -> Array:
        return np.array([patient.fate is Fate.LOST for patient in self.patients], bool)

    @property
    def stage(self) -> Array:
        return np.array([patient.record.stage for patient in self.patients], int)

    @property
    def days(self) -> Array:
        return np.array([patient.record.days for patient in self.patients], float)

    def clinical(self, name: str) -> Array:
        """One of `CLINICAL_INPUTS` for each patient, as the node would hold it."""

        def of(record: Record) -> float | None:
            basics = {"age": record.age, "male": record.sex == "M" if record.sex in ("M", "F") else None}
            return {**basics, **record.flags, **record.amounts}.get(name)

        return np.array([of(patient.record) for patient in self.patients], float)

    @cached_property
    def weights(self) -> Array:
        if self.horizon_days is None:
            return np.ones(len(self))
        days = self.days
        days[[patient.fate in (Fate.FREE, Fate.LATE) for patient in self.patients]] = self.horizon_days
        return censoring_weights(days, self.censored)

    def observed(self) -> tuple["Cohort", Array]:
        """The patients whose outcome is known, with weights by which they also stand for the others."""
        return self.take(~self.censored), self.weights[~self.censored]

    @property
    def conditions(self) -> list[Conditions]:
        return [patient.conditions for patient in self.patients]

    @cached_property
    def flags(self) -> Array:
        values = [[patient.record.flags[name] for name in self.flag_names] for patient in self.patients]
        return np.array(values, float).reshape(len(self), len(self.flag_names))

    @property
    def flags_known(self) -> Array:
        return np.asarray(np.isfinite(self.flags).all(axis=1))

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return dict(zip((*self.names, *self.flag_names), (*self.features.T, *self.flags.T), strict=True))

    def has(self, name: str) -> bool:
        return name in self._columns

    def column(self, name: str) -> Array:
        return self._columns[name] if self.has(name) else self.clinical(name)

    def rows(self, terms: Sequence[Term]) -> list[dict[str, float]]:
        """Each patient's values as the node would hold them: a missing one is absent."""
        names = [term.feature for term in terms]
        table = np.array([self.column(name) for name in names]).reshape(len(names), len(self)).T.tolist()
        return [
            {name: value for name, value in zip(names, row, strict=True) if value == value} for row in table
        ]

    def far(self, terms: Sequence[Term], domain: Domain | None) -> Array:
        """The scans that the node would withhold as far from a model's training data."""
        scans = zip(self.rows(terms), self.conditions, strict=True)
        return np.array([bool(far_from_training(terms, domain, *scan)) for scan in scans], bool)

    def contributions(self, terms: Sequence[Term]) -> Array:
        """Each term's log-odds for each patient, which for a linear model are its exact SHAP values."""
        values = [[term.log_odds(row) for term in terms] for row in self.rows(terms)]
        return np.array(values).reshape(len(self), len(terms))

    def probabilities(self, predictor: Predictor) -> Array:
        """By the very code that scores in the node. NaN where a flag that the model needs is unknown."""
        flags = {term.feature for term in predictor.terms} & set(self.flag_names)
        rows = self.rows(predictor.terms)
        return np.array([predictor.probability(row) if flags <= row.keys() else np.nan for row in rows])

    @property
    def keys(self) -> set[str]:
        return {patient.key for patient in self.patients} - {""}

    def among(self, keys: Collection[str]) -> Array:
        return np.array([patient.key in keys for patient in self.patients], bool)

    def digests(self, names: Sequence[str]) -> list[str]:
        """Tells rows apart by these features, to five digits so that a spreadsheet's rounding does no harm."""
        rows = zip(*(self.column(name) for name in names), strict=True)
        return [hashlib.sha256(" ".join(f"{v:.4e}" for v in row).encode()).hexdigest()[:12] for row in rows]

    def telling_features(self) -> tuple[str, ...]:
        """A few features that together tell one scan from another."""
        distinct = (np.diff(np.sort(self.features, axis=0), axis=0) > 0).sum(axis=0)
        return tuple(self.names[column] for column in np.argsort(-distinct, kind="stable")[:8])
