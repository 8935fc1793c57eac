"""Putting a recipe's fitted models into a bundle, with all that ties them to their training data."""

import hashlib
from collections.abc import Mapping

from analysis.findings import Method
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS, AnyPredictor, Bundle, Reference, Seen
from models.clinical.baseline import CLINICAL_INPUTS
from models.cohort.cohort import Cohort
from models.cohort.development import Development
from models.domain import Domain
from models.recipes.recipe import Recipe


def assemble(
    recipe: Recipe,
    data: Development,
    predictors: Mapping[str, AnyPredictor],
    reference: Reference,
    choices: dict[str, str],
    files: Mapping[str, bytes] | None = None,
) -> Bundle:
    """`predictors` holds `RADIOMICS`, and may hold `CLINICAL` and `INTEGRATED`."""
    cohort, made = data.table.cohort, data.table.made_with
    used = {term.feature for predictor in predictors.values() for term in predictor.terms}
    phantoms = bool(made and made.phantom)
    own_criteria = data.criteria is not None or data.population is not None or phantoms
    return Bundle(
        recipe=recipe.name,
        source=f"training on {len(cohort)} {'generated phantoms' if phantoms else 'patients'}",
        population=data.population or ("generated phantoms" if phantoms else recipe.population),
        criteria=(data.criteria or ()) if own_criteria else recipe.criteria,
        # Features of unknown make cannot be tied to the node's, so such a model must not score patients.
        test_only=made is None or made.test_only,
        phantoms_only=phantoms,
        method=made.method if made else Method(),
        radiomics=predictors[RADIOMICS],
        clinical=predictors.get(CLINICAL),
        integrated=predictors.get(INTEGRATED),
        lookalikes=tuple(sorted(used & CLINICAL_INPUTS & set(cohort.names))),
        domain=Domain.covering(cohort.conditions),
        reference=reference,
        seen=seen_in(cohort),
        choices=choices,
        files={name: hashlib.sha256(content).hexdigest() for name, content in (files or {}).items()},
    )


def seen_in(cohort: Cohort, before: Seen | None = None) -> Seen:
    """These scans and patients, with those that the model has seen `before`."""
    comparable = before is not None and all(map(cohort.has, before.features))
    telling, digests = (
        (before.features, before.digests) if before and comparable else (cohort.telling_features(), ())
    )
    return Seen(
        features=telling,
        digests=tuple(sorted({*digests, *cohort.digests(telling)})),
        patients=tuple(sorted(cohort.keys.union(before.patients if before else ()))),
    )
