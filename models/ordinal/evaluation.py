"""Validating a finished staging model on a new table."""

from functools import cache, partial

from models.bundle import RADIOMICS, Bundle
from models.cohort.development import check_enough
from models.cohort.table import Table
from models.evaluation import new_patients
from models.ordinal.ratings import Ratings
from models.ordinal.scale import Scale
from models.ordinal.slices import as_seen
from models.performance import LEAST_PER_GROUP
from models.predictors.staging import Stager


def rate_new_patients(scale: Scale, bundle: Bundle, table: Table) -> tuple[Table, Ratings]:
    table, stagers, files = new_patients(bundle, table), bundle.all_of(Stager), cache(bundle.file)
    cohort = table.cohort
    check_enough(cohort, f"{table.path}, where the outcome is {scale.advanced},", LEAST_PER_GROUP)
    if stagers[RADIOMICS].network:
        cohort = as_seen(cohort, partial(stagers[RADIOMICS].look, files=files))
    return table, Ratings.of("New patients", scale, cohort, stagers, files, bundle.domain)
