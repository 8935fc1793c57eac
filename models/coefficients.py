"""Making a bundle from a table of coefficients."""

import difflib
import math
from pathlib import Path

from pydantic import PositiveFloat

from analysis.findings import Method
from analysis.plain import Plain
from analysis.protocol import UNENHANCED_ABDOMEN
from analysis.radiomics.settings import Settings
from models.bundle import Bundle
from models.feature_names import known_feature
from models.predictors.logistic import Predictor
from models.predictors.terms import Share, Term, Validation, Words
from models.recipes.he import HE
from models.tables.numbers import Numbers
from models.tables.sheet import Sheet, key, read_sheet

COLUMNS = ("feature", "mean", "scale", "coefficient")


class FeatureSettings(Plain):
    bin_width: PositiveFloat
    spacing: PositiveFloat
    without_gas: bool = False
    weights: str | None = None


class About(Plain):
    """The TOML file of `model import --about`."""

    source: Words
    population: Words
    criteria: tuple[Words, ...] = ()
    threshold: Share | None = None
    test_only: bool = False
    features: FeatureSettings
    validation: Validation


def import_model(table: Path, about_file: Path | None) -> Bundle:
    """Without an account of where the coefficients come from, the model is for tests only."""
    about = About.read(about_file) if about_file else None
    intercept, terms = _read_terms(table)
    if about is None:
        return Bundle(
            recipe=HE.name,
            source="a coefficient table of unstated origin",
            population=HE.population,
            criteria=HE.criteria,
            test_only=True,
            method=Method(),
            radiomics=Predictor(intercept=intercept, terms=terms),
        )
    features = about.features
    settings = Settings(bin_width=features.bin_width, spacing=features.spacing)
    return Bundle(
        recipe=HE.name,
        source=about.source,
        population=about.population,
        criteria=about.criteria,
        test_only=about.test_only,
        method=Method(settings=settings, without_gas=features.without_gas, weights=features.weights),
        radiomics=Predictor(
            intercept=intercept, terms=terms, threshold=about.threshold, validation=about.validation
        ),
    )


def _read_terms(table: Path) -> tuple[float, tuple[Term, ...]]:
    sheet = read_sheet(table, lambda keys: keys.issuperset(COLUMNS), f"the columns {', '.join(COLUMNS)}")
    name_column, *number_columns = (column for name in COLUMNS if (column := sheet.find(name)) is not None)
    numbers = Numbers.of(sheet, number_columns)
    problems: list[str] = []
    rows: dict[str, list[float]] = {}
    for row, given in enumerate(sheet.cells(name_column)):
        is_intercept = key(given) == "intercept"
        name = "intercept" if is_intercept else known_feature(given)
        if name is None or name in rows:
            problems.append(
                f"{sheet.where(row, name_column)}: {_unknown(given) if name is None else 'listed twice'}"
            )
            continue
        columns = number_columns[-1:] if is_intercept else number_columns
        rows[name] = [_number(sheet, numbers, row, column, problems) for column in columns]
        if not is_intercept and rows[name][1] <= 0:
            problems.append(f"{sheet.where(row, number_columns[1])}: must be above 0")
    if "intercept" not in rows:
        problems.append("there is no row named intercept")
    elif len(rows) == 1 and not problems:
        problems.append("there is no feature beside the intercept")
    sheet.refuse(problems)
    (intercept,) = rows.pop("intercept")
    return intercept, tuple(Term(feature=f, mean=m, scale=s, coefficient=c) for f, (m, s, c) in rows.items())


def _number(sheet: Sheet, numbers: Numbers, row: int, column: int, problems: list[str]) -> float:
    try:
        value = numbers.read(sheet.rows[row][column])
    except ValueError as error:
        problems.append(f"{sheet.where(row, column)}: {error}")
        return math.nan
    if math.isnan(value):
        problems.append(f"{sheet.where(row, column)}: a number is needed")
    return value


def _unknown(name: str) -> str:
    close = difflib.get_close_matches(name, UNENHANCED_ABDOMEN.features, n=1)
    example = f"did you mean {close[0]}?" if close else "names look like liver.original_firstorder_Mean"
    return f"'{name}' is not a feature that Hepanode measures; {example}"
