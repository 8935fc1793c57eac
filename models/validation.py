"""What the training of every logistic recipe shares: nested validation, a split, and the deployed model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from models.assembly import assemble
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS, Bundle
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.learning import nested
from models.learning.options import Options
from models.learning.split import Split
from models.performance import Predictions
from models.predictors.logistic import Predictor
from models.recipes.recipe import Progress, Recipe

F = TypeVar("F", bound=nested.Fit)


@dataclass(frozen=True)
class Design(Generic[F]):
    """`fit` holds every step that looks at data. `choices` puts them into words, given the final fit."""

    cohort: Cohort
    fit: Callable[[Cohort, Options], F]
    split: Split
    choices: Callable[[F], dict[str, str]]


@dataclass(frozen=True)
class Validated(Generic[F]):
    """`split` is a model fitted to one side of the split, on its training, internal and external sets."""

    bundle: Bundle
    data: Development
    options: Options
    design: Design[F]
    final: F
    by_fold: list[F]
    nested: Predictions
    split: list[Predictions]
    external: Predictions | None


def train_and_validate(
    recipe: Recipe, data: Development, design: Design[F], options: Options, progress: Progress
) -> Validated[F]:
    cohort, in_training = design.cohort, design.split.in_training
    sets = nested.held_out_sets(cohort, options)
    selections = [np.ones(len(cohort), bool), in_training, *(~held_out for _, held_out in sets)]
    final, by_split, *by_fold = nested.fit_each(
        lambda some: design.fit(some, options), cohort, selections, progress
    )
    validation = nested.pool(cohort, sets, by_fold)

    def predict(name: str, patients: Cohort, fitted: F) -> Predictions:
        return Predictions.of(name, patients, fitted.predictors, fitted.domain)

    split = [
        replace(predict("Training (apparent)", cohort.take(in_training), by_split), apparent=True),
        predict("Internal test", cohort.take(~in_training), by_split),
    ]
    if data.external is not None:
        split.append(predict("External test", data.external, by_split))
    external = None if data.external is None else predict("External test", data.external, final)
    bundle = _bundle(recipe, data, final, validation, design.choices(final))
    return Validated(bundle, data, options, design, final, by_fold, validation, split, external)


def _bundle(
    recipe: Recipe, data: Development, final: nested.Fit, validation: Predictions, choices: dict[str, str]
) -> Bundle:
    def validated(model: str) -> Predictor:
        performance = validation.performance(model)
        tested = performance and performance.as_validation("nested cross-validation")
        return final.predictors[model].model_copy(update={"validation": tested})

    models = {name: validated(name) for name in (RADIOMICS, CLINICAL, INTEGRATED) if name in final.predictors}
    return assemble(recipe, data, models, validation.reference(final.predictors[RADIOMICS]), choices)
