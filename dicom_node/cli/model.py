"""`hepanode model`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import SetupError
from dicom_node.cli.options import (
    ConfigFile,
    Event,
    FeatureTable,
    Id,
    Outcome,
    Time,
    load_config,
    new_group,
    print_table,
    printable,
    recipe_named,
    writing,
)

if TYPE_CHECKING:
    from models.bundle import Bundle
    from models.cohort.table import Table

ModelDir = Annotated[Path, typer.Argument(metavar="DIR", help="A model bundle.")]
app = new_group("Import, validate and activate risk models.")


@app.command("import")
def import_(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="feature,mean,scale,coefficient and an intercept.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle to write.")],
    about: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its source, population, settings and validation, in TOML."),
    ] = None,
) -> None:
    """Make a model bundle from a table of coefficients."""
    from models.coefficients import import_model

    bundle = import_model(table, about)
    bundle.save(out)
    caution = "" if about else " It is TEST ONLY, since no --about file says where it comes from."
    typer.echo(f"Wrote {bundle.name} with {len(bundle.features)} feature(s) to {out}.{caution}")


@app.command()
def activate(
    config: ConfigFile,
    model: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A model bundle, or a name from `model list`.")
    ] = None,
    back: Annotated[bool, typer.Option("--back", help="Undo the last activation instead.")] = False,
    recipe: Annotated[str, typer.Option(metavar="NAME", help="Whose activation --back undoes.")] = "he",
) -> None:
    """Copy a bundle into the node's data folder. A running node uses it from its next study."""
    from dicom_node.operations import models as operations

    if back == (model is not None):
        raise SetupError("Give either a model or --back")
    with writing(config) as (store, actor):
        if model is None:
            bundle = operations.go_back(store, recipe_named(recipe).name, actor)
        else:
            installed = store.folder.models / model
            bundle = operations.activate(
                store, installed if not model.exists() and installed.is_dir() else model, actor
            )
    typer.echo(f"{bundle.name} is active." if bundle else "No model is active.")


@app.command()
def evaluate(
    model: ModelDir,
    table: FeatureTable,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For report.html and metrics.json.")],
    outcome: Outcome = None,
    time: Time = None,
    id_: Id = None,
    event: Event = None,
) -> None:
    """Validate a model on patients that it was not trained on."""
    from models.report.files import write_report

    bundle, patients = _read(model, table, out, (outcome, time, id_, event))
    report = bundle.about.evaluate(bundle, patients)
    typer.echo("\n".join(write_report(report.page, report.metrics, out)))


@app.command()
def recalibrate(
    model: ModelDir,
    table: FeatureTable,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the new version and its report.")],
    outcome: Outcome = None,
    time: Time = None,
    id_: Id = None,
    event: Event = None,
) -> None:
    """Fit a local intercept and slope, and write the model's next version."""
    from models import evaluation
    from models.bundle import Bundle
    from models.report.files import write_report
    from models.report.pages import with_update

    if (stored := Bundle.open(model)).raters:
        raise SetupError(
            f"The model {stored.name} gives no probability, so there is none to recalibrate; "
            "validate it with `hepanode model evaluate`, or train a new one"
        )
    old, patients = _read(model, table, out, (outcome, time, id_, event))
    bundle = evaluation.recalibrate(evaluation.evaluate(old, patients))
    report = old.about.evaluate(old, patients)
    lines = write_report(with_update(report.page, old, bundle), report.metrics, out)
    bundle.save(out)
    typer.echo("\n".join(["Before recalibration:", *lines]))
    typer.echo(f"Wrote the recalibrated model {bundle.name} to {out}")


def _read(model: Path, table: Path, out: Path, columns: tuple[str | None, ...]) -> tuple["Bundle", "Table"]:
    from models.bundle import Bundle
    from models.cohort.headings import ColumnNames
    from models.cohort.table import read_table

    if out.resolve() == model.resolve():
        raise SetupError("--out must not be the model's own folder, whose files would be replaced")
    bundle = Bundle.open(model)
    patients = read_table(table, bundle.about, ColumnNames(*columns))
    typer.echo(printable(patients.account))
    return bundle, patients


@app.command("list")
def list_(config: ConfigFile) -> None:
    """List the node's models."""
    from dicom_node.store.shelf import Shelf

    shelf = Shelf.of(load_config(config))
    active = {bundle.name for bundle in shelf.active()}
    rows = [
        (
            bundle.name,
            "active" if bundle.name in active else "",
            "TEST ONLY" if bundle.test_only else "",
            f"{tested.metric} {tested.auc:.2f}" if (tested := bundle.radiomics.validation) else "",
            bundle.source,
        )
        for bundle in shelf.installed()
    ]
    if rows:
        print_table(("Model", "State", "Use", "Validation", "Source"), rows)
    else:
        typer.echo("No model is installed.")
