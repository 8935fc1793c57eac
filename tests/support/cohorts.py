"""Simulated feature tables whose truth is known."""

import csv

import numpy as np
from scipy.special import expit

from models.cohort.headings import ColumnNames
from models.cohort.table import read_table
from models.recipes.he import HE

FLAGS = tuple(HE.flags)


def simulate(patients, features, seed, strength=1.0):
    """Features in correlated groups of eight, every third one skewed; three groups and ascites carry the risk."""
    random = np.random.default_rng(seed)
    causes = random.normal(size=(patients, max(features // 8 + 1, 3)))
    x = causes[:, np.arange(features) // 8] + random.normal(size=(patients, features)) * np.resize(
        [0.4, 0.6, 0.8, 1, 1.2, 0.3, 0.5, 2], features
    )
    x[:, 2::3] = np.exp(0.5 * x[:, 2::3])
    flags = random.uniform(size=(patients, 3)) < 0.35
    risk = expit(-1.6 + strength * (causes[:, :3] @ [1.1, -0.8, 0.6] + 1.2 * flags[:, 0]))
    return x, flags, random.uniform(size=patients) < risk


def write_csv(path, columns):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def simulated_table(path, patients, features, seed=0, *, strength=1.0, flags=False, names=None, **extra):
    x, flag_values, event = simulate(patients, features, seed, strength)
    columns = {"patient_id": [f"{seed}-{row:04d}" for row in range(patients)], "outcome": event.astype(int)}
    columns |= dict(zip(FLAGS, flag_values.T.astype(int), strict=True)) if flags else {}
    names = names or [f"f{column}" for column in range(features)]
    return write_csv(path, columns | extra | dict(zip(names, x.T.tolist(), strict=True)))


def table_of(path, **named):
    return read_table(path, HE, ColumnNames(**named))
