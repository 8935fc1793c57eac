"""Training an ordinal recipe: the nested validation, the paper's split, and the model that is deployed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.pipeline import Pipeline

from analysis.volume import Array
from models.assembly import assemble
from models.bundle import PERCENTILES, RADIOMICS, Bundle, Reference
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.domain import Domain
from models.learning import choices, nested
from models.learning.options import Options
from models.learning.path import stratified_folds
from models.ordinal.ratings import Ratings
from models.ordinal.scale import Scale
from models.predictors.staging import Stager
from models.recipes.recipe import Progress


@dataclass(frozen=True)
class Fitted:
    stagers: dict[str, Stager]
    files: dict[str, bytes]
    pipeline: Pipeline


@dataclass(frozen=True)
class Trained:
    """`split` is the paper's split, or else the deployed model on its own patients. It starts with an apparent set."""

    final: Fitted
    nested: Ratings
    split: list[Ratings]
    external: Ratings | None

    def bundle(self, data: Development, options: Options, steps: dict[str, str]) -> Bundle:
        tested = self.nested

        def validated(model: str, stager: Stager) -> Stager:
            accuracy = tested.accuracy(model)
            return stager.model_copy(
                update={"validation": tested.validation(model), "accuracy": accuracy and accuracy[0]}
            )

        stagers = {model: validated(model, stager) for model, stager in self.final.stagers.items()}
        # Held-out scores, since those of a forest's or a kernel's own patients spread wider than new ones will.
        percentiles = np.percentile(tested.answers[RADIOMICS].score, PERCENTILES)
        reference = Reference(percentiles=tuple(percentiles.tolist()), far_share=float(tested.far.mean()))
        made = {
            "Scans": choices.SCANS,
            "Scaling": choices.SCALING,
            **steps,
            "Validation": choices.validation(options),
        }
        return assemble(tested.scale.recipe, data, stagers, reference, made, self.final.files)


def train_stagers(
    scale: Scale,
    fit: Callable[[Cohort], Fitted],
    cohorts: tuple[Cohort, Cohort | None],
    options: Options,
    progress: Progress,
    test_one_in: int | None = None,
) -> Trained:
    """`fit` holds every step that looks at data. `cohorts` are the development set and any external one."""
    cohort, outside = cohorts
    everyone = np.ones(len(cohort), bool)
    sets = nested.held_out_sets(cohort, options, cohort.stage)
    with nested.rare_strata_allowed():
        training = [stratified_folds(cohort.stage, test_one_in, options.seed) > 0] if test_one_in else []
    selections = [everyone, *(~held_out for _, held_out in sets), *training]
    fits = nested.fit_each(fit, cohort, selections, progress)

    def rate(name: str, patients: Cohort, which: int) -> Ratings:
        fitted, domain = fits[which], Domain.covering(cohort.take(selections[which]).conditions)
        # Where a fit selected no clinical factor, the node would answer from the images alone.
        stagers = {model: fitted.stagers.get(model, fitted.stagers[RADIOMICS]) for model in fits[0].stagers}
        return Ratings.of(name, scale, patients, stagers, fitted.files.__getitem__, domain)

    def apparent(name: str, rows: Array, which: int) -> Ratings:
        return replace(rate(f"{name} (apparent)", cohort.take(rows), which), apparent=True)

    by_fold = [rate(nested.NAME, cohort.take(rows), which) for which, (_, rows) in enumerate(sets, 1)]
    split = (
        [apparent("Training", training[0], -1), rate("Internal test", cohort.take(~training[0]), -1)]
        if training
        else [apparent("Development", everyone, 0)]
    )
    external = None if outside is None else rate("External test", outside, 0)
    return Trained(fits[0], Ratings.pooled(nested.NAME, cohort, sets, by_fold), split, external)
