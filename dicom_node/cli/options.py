"""Options and output that several commands share."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import SetupError

if TYPE_CHECKING:
    from dicom_node.config import Config
    from dicom_node.store.database import Database
    from dicom_node.store.store import Store
    from models.recipes.recipe import Recipe

ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The node's config file.")]
MaybeConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Take settings from here.")
]
WeightsDir = Annotated[
    Path | None,
    typer.Option("--weights", metavar="DIR", help="The folder that holds Dataset291_... and the rest."),
]
Image = Annotated[Path, typer.Argument(metavar="IMAGE", help="A DICOM series folder or an image file.")]
Outcome = Annotated[str | None, typer.Option(metavar="COLUMN", help="The outcome, if not `outcome`.")]
Time = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The length of follow-up; its name gives the unit.")
]
Id = Annotated[str | None, typer.Option("--id", metavar="COLUMN", help="The patient, if not `patient_id`.")]
Event = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The outcome's value for the event, if not yes or 1.")
]
FeatureTable = Annotated[Path, typer.Argument(metavar="TABLE", help="Features and outcomes, as CSV or xlsx.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def new_group(description: str) -> typer.Typer:
    # Plain output keeps the cause on the last line, and a traceback free of local values.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def load_config(file: Path | None, weights: Path | None = None) -> "Config":
    """Without a file, the defaults, with the user's own data folder."""
    from platformdirs import user_data_path

    from dicom_node.config import Config

    config = Config.read(file) if file else Config(data_dir=user_data_path("hepanode"))
    if weights is None:
        return config
    return config.model_copy(
        update={"segmentation": config.segmentation.model_copy(update={"weights": weights.absolute()})}
    )


@contextmanager
def reading(config: "Config") -> Iterator["Database"]:
    from dicom_node.store.database import Database
    from dicom_node.store.folders import DataFolder

    folder = DataFolder(config.data_dir)
    folder.check_owner()
    if not folder.database.exists():
        raise SetupError(f"There is no {folder.database}: the node has not run with this config yet")
    with closing(Database(folder.database)) as database:
        yield database


@contextmanager
def writing(file: Path) -> Iterator[tuple["Store", str]]:
    """The node's store, and who is changing it."""
    from dicom_node.store.audit import operator
    from dicom_node.store.store import open_store

    config = load_config(file)
    os.umask(0o077)
    with open_store(config, time.time) as store:
        yield store, operator()


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=1))


def print_rows(rows: Sequence[Mapping[str, object]], *columns: str) -> None:
    print_table(
        [name.replace("_", " ").capitalize() for name in columns], ([r[c] for c in columns] for r in rows)
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000
    console.print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how many are done, and of how many."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)
    ) as progress:
        task = progress.add_task(title, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def printable(text: str) -> str:
    """Text from a DICOM header must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def recipe_named(name: str) -> "Recipe":
    from models.recipes import RECIPES

    if (recipe := RECIPES.get(name.lower().replace("_", "-"))) is None:
        raise SetupError(f"There is no recipe '{name}'; there is {', '.join(RECIPES)}")
    return recipe
