"""Training a survival recipe: the nested validation, the paper's split, and the forests that are deployed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array
from models.assembly import assemble
from models.bundle import INTEGRATED, PERCENTILES, RADIOMICS, Bundle, Reference
from models.cohort.cohort import Cohort
from models.cohort.development import LEAST_EVENTS, Development
from models.extras import from_extra
from models.learning import choices, nested, survival_forest
from models.learning.filters import MOST_MISSING
from models.learning.options import Options
from models.learning.out_of_bag import PERMUTATIONS
from models.learning.risk_groups import LEAST_IN_GROUP
from models.learning.split import at_random
from models.learning.survival_forest import LEAST_PATIENTS, Forests, fit_forests, is_enough
from models.predictors.survival import GROUPS, Forest
from models.predictors.terms import Validation
from models.recipes.recipe import Progress, Recipe
from models.survival.prognosis import LEAST_FOLLOWED, Prognoses, Scored

TEST_SHARE = 0.15


@dataclass(frozen=True)
class Trained:
    """`quoted` is `nested` with the deployed cut-offs. `split` is the paper's design: a fit to 85 %, on both sides."""

    bundle: Bundle
    data: Development
    final: Forests
    nested: Prognoses
    quoted: Prognoses
    split: tuple[Prognoses, Prognoses]
    split_cut_offs: dict[str, tuple[float, float]]
    external: Prognoses | None


def train_survival(recipe: Recipe, data: Development, options: Options, progress: Progress) -> Trained:
    from_extra("sksurv.ensemble")  # once, before the threads race to import it
    cohort = data.table.cohort
    _check_enough(cohort, "the development set has")
    sets = nested.held_out_sets(cohort, options)
    in_training = at_random(cohort, TEST_SHARE, options.seed).in_training
    selections = [np.ones(len(cohort), bool), in_training, *(~held_out for _, held_out in sets)]
    for rows in selections:
        _check_enough(cohort.take(rows), f"of {len(cohort)} patients, holding some out for validation leaves")

    fit = partial(fit_forests, clinical=recipe.clinical, seed=options.seed)
    final, by_split, *by_fold = nested.fit_each(fit, cohort, selections, progress)

    folds = [_rated("", cohort.take(rows), one) for (_, rows), one in zip(sets, by_fold, strict=True)]
    validation = Prognoses.pooled(nested.NAME, cohort, sets, folds)
    # A forest that could not be validated is not deployed.
    final = Forests({m: final.grown[m] for m in validation.scored() if m in final.grown}, final.domain)
    quoted = _with_deployed_groups(validation, final, sets, by_fold)
    percentiles = np.percentile(final.grown[RADIOMICS].out_of_bag, PERCENTILES)
    bundle = assemble(
        recipe,
        data,
        {model: _validated(final.grown[model].forest, found) for model, found in quoted.scored().items()},
        Reference(percentiles=tuple(percentiles.tolist()), far_share=float(validation.far.mean())),
        _choices(options, final),
        final.files,
    )
    split = (
        _rated("Training (apparent)", cohort.take(in_training), by_split),
        _rated("Internal test", cohort.take(~in_training), by_split),
    )
    external = None if data.external is None else _rated("External test", data.external, final)
    cut_offs = {model: forest.cut_offs for model, forest in by_split.predictors.items()}
    return Trained(bundle, data, final, validation, quoted, split, cut_offs, external)


def _check_enough(cohort: Cohort, what: str) -> None:
    if not is_enough(cohort):
        raise Declined(
            f"three risk groups of at least {LEAST_IN_GROUP} need {LEAST_PATIENTS} patients and {LEAST_EVENTS} "
            f"deaths in every fit, but {what} {len(cohort)} with {cohort.event.sum()} deaths"
        )


def _rated(name: str, cohort: Cohort, fitted: Forests) -> Prognoses:
    return Prognoses.of(name, cohort, fitted.predictors, fitted.files.__getitem__, fitted.domain)


def _with_deployed_groups(
    validation: Prognoses, final: Forests, sets: Sequence[tuple[int, Array]], by_fold: Sequence[Forests]
) -> Prognoses:
    """Cut-offs move much from fold to fold, so the folds' own groups are not those that the node will name.

    A score grows with the number of deaths in training, so each fold's is first brought to the deployed scale.
    """
    group = {}
    for model, deployed in final.grown.items():
        score = validation.score[model].copy()
        for place, fit in zip(sets, by_fold, strict=True):
            score[place] *= deployed.out_of_bag.mean() / fit.grown[model].out_of_bag.mean()
        group[model] = np.digitize(score, deployed.forest.cut_offs)
    scores = {model: validation.score[model] for model in group}
    return replace(validation, name="Held-out scores at the deployed cut-offs", score=scores, group=group)


def _validated(forest: Forest, held_out: Scored) -> Forest:
    validation = Validation(
        metric="C-index",
        auc=held_out.c_index.value,
        auc_low=held_out.c_index.low,
        auc_high=held_out.c_index.high,
        patients=len(held_out.days),
        how="nested cross-validation",
    )
    outlooks = tuple(map(held_out.outlook, range(len(GROUPS))))
    return forest.model_copy(update={"validation": validation, "outlooks": outlooks})


def _choices(options: Options, final: Forests) -> dict[str, str]:
    forest = survival_forest
    made = {
        "Outcome": "Time from the scan to death of any cause. Transplant and the end of follow-up censor.",
        "Scans": choices.SCANS,
        "Scaling": choices.SCALING,
        "Pruning": f"Of two inputs with |r| above {forest.MOST_CORRELATION} the earlier stays: clinical ones "
        "first, then the table's order.",
        "Forest": f"{forest.TREES:,} log-rank trees on bootstrap samples; {forest.LEAST_TO_SPLIT} patients to split, "
        f"{forest.LEAST_IN_LEAF} in a leaf, and the square root of the inputs tried at each split. "
        f"Deaths at over {forest.MOST_TIMES} different times are pooled into that many periods.",
        "Selection": f"Inputs are ranked by the mean fall in the out-of-bag C-index over {PERMUTATIONS} shuffles. "
        f"If there are over {forest.MOST_TERMS}, the forest is grown again on the top {forest.MOST_TERMS}.",
        "Risk groups": f"Three of at least {LEAST_IN_GROUP} patients, on out-of-bag scores: the split with the "
        "largest one-sided log-rank statistic that leaves room for another, then the best split of either side.",
        "Validation": choices.validation(options),
        "Survival quoted": "Kaplan-Meier estimates for held-out scores, rescaled and grouped by the deployed "
        f"cut-offs, at times to which at least {LEAST_FOLLOWED} of the group would have been followed.",
    }
    if INTEGRATED in final.grown:
        made["Integrated model"] = (
            f"The features and the clinical inputs known for at least {1 - MOST_MISSING:.0%}, fitted to the "
            f"{len(final.grown[INTEGRATED].out_of_bag)} patients who have all of those."
        )
    return made
