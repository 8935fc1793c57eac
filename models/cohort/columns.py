"""Finding a feature table's features, and reading them as numbers."""

import re
from collections.abc import Collection

import numpy as np

from analysis.volume import Array
from models.feature_names import known_feature
from models.tables.numbers import Numbers, is_blank
from models.tables.sheet import Sheet, key

# In another tool's table, these are bookkeeping or known only later; as features they would leak the outcome.
NO_FEATURE = re.compile(
    r"diagnostics_.*|(unnamed_\d+|index|row|no|x|image|label|fold|split|set|group|cohort|name)"
    r"|(.*_)?(id|date|time|outcome|target|event|status|death|died|dead|survival|mortality|os|pfs|transplant|no|number)(_.*)?"
)
TEXTURE_ID = re.compile(r"(?i:.*glcm.id)|Id(\.\d+)?")  # inverse difference


def feature_columns(
    sheet: Sheet, taken: Collection[int], outcomes: Collection[str]
) -> tuple[dict[str, int], list[str]]:
    """The features by name, and the columns that were ignored.

    In a table with Hepanode's own names only those count, so a column added by hand never slips in.
    """
    free = {index: name for index, name in enumerate(sheet.columns) if index not in taken}
    features = {known: index for index, name in free.items() if (known := known_feature(name))}
    if len(features) < len(free) / 2:
        features = {
            known_feature(name) or name: index
            for index, name in free.items()
            if (TEXTURE_ID.fullmatch(name) or not NO_FEATURE.fullmatch(key(name)))
            and not any(f"_{word}_" in f"_{key(name)}_" for word in outcomes)
            and _mostly_numbers(sheet.cells(index))
        }
    used = set(features.values())
    return features, [name for index, name in free.items() if index not in used]


def _mostly_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells[:50] if not is_blank(cell)]
    return 2 * sum(
        bool(re.fullmatch(r"[-+\u2212]?[\d.,][\d.,' ]*([eE][-+]?\d+)?", c)) for c in filled
    ) >= len(filled)


def read_numbers(sheet: Sheet, columns: list[int], problems: list[str]) -> Array:
    numbers, values = Numbers.of(sheet, columns), np.full((len(sheet.rows), len(columns)), np.nan)
    for row, cells in enumerate(sheet.rows):
        for place, column in enumerate(columns):
            try:
                values[row, place] = numbers.read(cells[column])
            except ValueError as error:
                problems.append(f"{sheet.where(row, column)}: {error}")
    return values
