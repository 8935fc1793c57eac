"""A simulated feature table under the `pancreatitis` recipe's own feature names."""

from datetime import date, timedelta

import numpy as np

from analysis.findings import Method
from models.cohort.export import MadeWith
from models.recipes.pancreatitis import PANCREATITIS
from tests.support.cohorts import simulated_table

MADE = MadeWith(software="Hepanode", method=Method(weights="a" * 16), test_only=False, phantom=False)
# `simulate` puts the risk into its first three groups of eight.
PLANTED = 24


def feature_names(count):
    """Drawn from both regions and all images."""
    return np.random.default_rng(0).permutation(PANCREATITIS.protocol.features)[:count].tolist()


def pancreatitis_table(path, patients, features, seed=0, *, strength=2.0, dated=True, **extra):
    """The first `PLANTED` of `feature_names` carry the risk. Scans are a week apart, in no order."""
    weeks = np.random.default_rng(seed).permutation(patients).tolist()
    columns = {"made_with": [MADE.model_dump_json()] * patients}
    if dated:
        columns["study_date"] = [f"{date(2020, 1, 1) + timedelta(weeks=week):%Y%m%d}" for week in weeks]
    names = feature_names(features)
    return simulated_table(
        path, patients, len(names), seed, strength=strength, names=names, **columns | extra
    )
