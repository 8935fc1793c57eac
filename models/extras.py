"""Libraries that only some recipes need, and only for training."""

from importlib import import_module
from typing import Any

from analysis.errors import SetupError

EXTRAS = {"sksurv": "survival", "lightgbm": "boosting", "timm": "resnet"}


def from_extra(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        extra = EXTRAS[module.partition(".")[0]]
        raise SetupError(
            f"This needs {error.name}; in the checkout, run `pip install '.[{extra}]'`"
        ) from error
