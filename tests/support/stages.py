"""Small tables with a planted stage, under an ordinal recipe's real feature names."""

import numpy as np

from analysis.findings import Method
from models.cohort.export import MADE_WITH, SLICES, MadeWith
from models.cohort.headings import ColumnNames
from models.cohort.table import read_table
from tests.support.cohorts import write_csv

TELLING = 4


def planted_features(recipe, count=24):
    """Spread over the phases. The first `TELLING` carry the signal."""
    names = recipe.protocol.features
    return list(names[:: len(names) // count][:count])


def staged_table(
    path, recipe, patients, seed=0, *, features=24, shuffled=False, clinical=False, slices=False, **extra
):
    """With `clinical`, platelets and GGT follow the stage too. With `slices`, so does the coarseness of a texture."""
    random = np.random.default_rng(seed)
    stage = random.permutation(np.arange(patients) % len(recipe.levels))
    severity = (stage - stage.mean()) / stage.std()
    x = random.normal(size=(patients, features))
    x[:, :TELLING] += severity[:, None] * [1, -1, 0.8, 0.6]
    x[:, 2::3] = np.exp(0.4 * x[:, 2::3])
    columns = {
        "patient_id": [f"{seed}-{row:04d}" for row in range(patients)],
        "outcome": np.array(recipe.level_names)[random.permutation(stage) if shuffled else stage],
        "age": random.integers(30, 80, patients),
        "sex": random.choice(["F", "M"], patients),
        MADE_WITH: [
            MadeWith(software="test", method=Method(), test_only=True, phantom=False).model_dump_json()
        ]
        * patients,
    }
    if clinical:

        def lab(usual, spread, trend=0.0):
            return (usual * np.exp(spread * (random.normal(size=patients) + trend * severity))).round(2)

        albumin = lab(4, 0.08)
        columns |= {
            "platelets (x10^9/L)": lab(160, 0.25, -1),
            "ggt (U/L)": lab(50, 0.4, 0.7),
            "ast (U/L)": lab(35, 0.3),
            "alt (U/L)": lab(35, 0.3),
            "ast_upper_limit (U/L)": [40] * patients,
            "albumin (g/dL)": albumin,
            "total_protein (g/dL)": albumin + lab(3, 0.1),
        }
    if slices:
        columns[SLICES] = [f"{path.stem}-{row}.npy" for row in range(patients)]
        for name, level in zip(columns[SLICES], stage, strict=True):
            grain = 2 ** (level + 1)
            texture = random.integers(60, 200, (1, 3, 224 // grain, 224 // grain), np.uint8)
            np.save(path.with_name(name), texture.repeat(grain, 2).repeat(grain, 3))
    return write_csv(
        path, columns | extra | dict(zip(planted_features(recipe, features), x.T.tolist(), strict=True))
    )


def read_staged(path, recipe):
    return read_table(path, recipe, ColumnNames())
