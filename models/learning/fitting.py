"""Fitting the radiomics, clinical and integrated models to one set of patients.

A nested validation calls exactly this on each outer fold, so what it measures is what is deployed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from analysis.volume import Array
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS
from models.cohort.cohort import Cohort
from models.domain import Domain
from models.learning.learners import Logistic, as_predictor, inputs, new_pipeline
from models.learning.options import Integration, Learner, Options
from models.learning.path import stratified_folds
from models.learning.recalibration import recalibrated
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.statistics.roc import auc_difference

INNER_FOLDS = 10
CANDIDATES = (Learner.PAPER, Learner.PENALISED)
# A column of a logistic model: its value for each patient, and the terms whose sum it is.
Input = tuple[Array, tuple[Term, ...]]


@dataclass(frozen=True)
class Fitted:
    """`predictors` holds both candidates, the chosen one again as `RADIOMICS`, and the models with flags."""

    predictors: dict[str, Predictor]
    chosen: Learner
    paper: Pipeline
    domain: Domain | None


@dataclass(frozen=True)
class CrossFit:
    """A learner fitted to all patients and once without each fold, and the scores of those left out."""

    pipeline: Pipeline
    whole: Predictor
    without: list[Predictor]
    scores: Array


def fit_models(cohort: Cohort, options: Options) -> Fitted:
    domain = Domain.covering(cohort.conditions)
    patients, weights = cohort.observed()
    event = patients.event
    folds = stratified_folds(event, INNER_FOLDS, options.seed)
    fits = {learner: _cross_fit(learner, patients, weights, folds, options.seed) for learner in CANDIDATES}
    predictors = {
        str(name): recalibrated(fit.whole, fit.scores, event, weights) for name, fit in fits.items()
    }

    chosen = Learner(options.learner)
    if chosen is Learner.AUTO:
        # Selection is the less stable of the two, so it has to lead by more than its standard error.
        lead = auc_difference(event, fits[Learner.PAPER].scores, fits[Learner.PENALISED].scores, weights)
        chosen = Learner.PAPER if lead.z > 1 else Learner.PENALISED
    predictors[RADIOMICS] = predictors[chosen]
    if patients.flag_names:
        literal = options.integration is Integration.LITERAL
        predictors |= _with_flags(
            patients, weights, folds, fits[Learner.PAPER if literal else chosen], literal
        )
    return Fitted(predictors, chosen, fits[Learner.PAPER].pipeline, domain)


def _cross_fit(learner: Learner, patients: Cohort, weights: Array, folds: Array, seed: int) -> CrossFit:
    x = inputs(patients)

    def fit(rows: Array) -> Pipeline:
        pipeline = new_pipeline(learner, seed, with_repeats=patients.repeats is not None)
        return pipeline.fit(x[rows], patients.event[rows], learner__sample_weight=weights[rows])

    scores, without = np.empty(len(x)), []
    for fold in range(folds.max() + 1):
        pipeline = fit(folds != fold)
        scores[folds == fold] = pipeline.decision_function(x[folds == fold])
        without.append(as_predictor(pipeline, patients.names))
    pipeline = fit(np.ones(len(x), bool))
    return CrossFit(pipeline, as_predictor(pipeline, patients.names), without, scores)


def _with_flags(
    patients: Cohort, weights: Array, folds: Array, radiomics: CrossFit, literal: bool
) -> dict[str, Predictor]:
    """Both models use the patients whose flags are all known."""
    known = patients.flags_known
    cases, event, weights, folds = patients.take(known), patients.event[known], weights[known], folds[known]
    flags = [
        Term(feature=name, mean=share, scale=1, coefficient=1)
        for name, share in zip(cases.flag_names, cases.flags.mean(axis=0), strict=True)
    ]

    def logistic(imaging: Callable[[int | None], list[Input]]) -> Predictor:
        """`imaging` gives the inputs beside the flags: without one fold, or for the final fit given None."""
        scores = np.empty(len(event))
        for fold in (*np.unique(folds).tolist(), None):
            columns = imaging(fold) + [_input(term, cases) for term in flags]
            design, rows = np.column_stack([values for values, _ in columns]), folds != fold
            model = Logistic().fit(design[rows], event[rows], weights[rows])
            scores[~rows] = model.decision_function(design[~rows])
        weighted = zip(columns, model.coef_.tolist(), strict=True)
        terms = tuple(term.times(coefficient) for (_, group), coefficient in weighted for term in group)
        return recalibrated(Predictor(intercept=model.intercept_, terms=terms), scores, event, weights)

    def score(_: int | None) -> list[Input]:
        # Out of fold, so that the score gets no more weight against the flags than it will earn.
        return [(radiomics.scores[known] - radiomics.whole.intercept, radiomics.whole.terms)]

    def selected(fold: int | None) -> list[Input]:
        terms = (radiomics.whole if fold is None else radiomics.without[fold]).terms
        return [_input(term.times(1 / term.coefficient), cases) for term in terms]

    return {CLINICAL: logistic(lambda _: []), INTEGRATED: logistic(selected if literal else score)}


def _input(term: Term, cases: Cohort) -> Input:
    return cases.contributions([term])[:, 0], (term,)
