"""Simulated survival tables whose truth is known, under the recipe's own feature names."""

import numpy as np

from models.cohort.headings import ColumnNames
from models.cohort.table import read_table
from models.recipes.hcc_survival import HCC_SURVIVAL
from tests.support.cohorts import write_csv


def feature_names(count):
    """Spread over the phases and filters. The first two carry the risk."""
    names = HCC_SURVIVAL.protocol.features
    return list(names[:: len(names) // count][:count])


def survival_table(path, patients, features, seed=0, *, clinical=True, shuffled=False, **extra):
    """The hazard rises with the first feature, AFP and metastases, and falls with the second feature."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, features))
    log_afp, metastases = random.normal(size=patients), random.uniform(size=patients) < 0.25
    log_hazard = 1.1 * x[:, 0] - 0.8 * x[:, 1] + (0.9 * log_afp + metastases) * clinical
    death = random.exponential(1200 * np.exp(-(random.permutation(log_hazard) if shuffled else log_hazard)))
    end = random.uniform(100, 3600, patients)
    columns = {
        "patient_id": [f"{seed}-{row:04d}" for row in range(patients)],
        "death": (death <= end).astype(int),
        "follow_up_days": np.ceil(np.minimum(death, end)),
        "transplant": ((death > end) & (random.uniform(size=patients) < 0.15)).astype(int),
    }
    if clinical:
        columns |= {
            "AFP (ng/mL)": np.exp(4 + 1.3 * log_afp).round(1) + 0.1,
            "albumin_g_l": random.uniform(25, 48, patients).round(),
            "metastases": metastases.astype(int),
        }
    return write_csv(path, columns | extra | dict(zip(feature_names(features), x.T.tolist(), strict=True)))


def survival_table_of(path, **named):
    return read_table(path, HCC_SURVIVAL, ColumnNames(**named))
