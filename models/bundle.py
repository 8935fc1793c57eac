"""A model as plain data: a folder with one `model.json`."""

import hashlib
import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints, field_validator, model_validator

from analysis.disk import make_folder, write_file
from analysis.errors import SetupError
from analysis.findings import Method
from analysis.plain import Plain
from models.recipes import RECIPES
from models.recipes.recipe import Recipe

FILE_NAME = "model.json"
Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]+$")
]


class Term(Plain):
    """Adds `coefficient * (value - mean) / scale` to the log-odds."""

    feature: str
    mean: float
    scale: PositiveFloat
    coefficient: float

    def log_odds(self, features: Mapping[str, float]) -> float:
        """A feature that is missing counts as the training mean."""
        return self.coefficient * (features.get(self.feature, self.mean) - self.mean) / self.scale


class Validation(Plain):
    """Discrimination on patients that the model was not fitted to, with its 95 % interval."""

    auc: Share
    auc_low: Share
    auc_high: Share
    patients: PositiveInt
    how: Words

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not self.auc_low <= self.auc <= self.auc_high:
            raise ValueError("auc must lie between auc_low and auc_high")
        return self


class Predictor(Plain):
    """A logistic model."""

    intercept: float
    terms: tuple[Term, ...]
    threshold: Share | None = None
    validation: Validation | None = None

    def probability(self, features: Mapping[str, float]) -> float:
        return (1 + math.tanh((self.intercept + sum(term.log_odds(features) for term in self.terms)) / 2)) / 2


class Bundle(Plain):
    format: Literal[1] = 1
    recipe: str
    version: PositiveInt = 1
    source: Words
    population: Words
    criteria: tuple[Words, ...] = ()
    test_only: bool
    phantoms_only: bool = False
    method: Method
    radiomics: Predictor

    @field_validator("recipe")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in RECIPES:
            raise ValueError(f"must be one of {', '.join(RECIPES)}")
        return name

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        if not (folder / FILE_NAME).is_file():
            raise SetupError(f"{folder} is not a model bundle: it has no {FILE_NAME}")
        return cls.read(folder / FILE_NAME)

    def save(self, folder: Path) -> None:
        make_folder(folder)
        write_file(folder / FILE_NAME, self.to_json())

    @property
    def about(self) -> Recipe:
        return RECIPES[self.recipe]

    @cached_property
    def name(self) -> str:
        """Recipe, version and a digest of the content, such as he-v1-3fa9c2d1."""
        content = self.model_dump_json(exclude_defaults=True).encode()
        return f"{self.recipe}-v{self.version}-{hashlib.sha256(content).hexdigest()[:8]}"

    @property
    def features(self) -> list[str]:
        return [term.feature for term in self.radiomics.terms]
