"""`hepanode model`."""

from pathlib import Path
from typing import Annotated

import typer

from dicom_node.cli.options import ConfigFile, load_config, new_group, print_table

app = new_group("Import, activate and list risk models.")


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
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A model bundle.")], config: ConfigFile
) -> None:
    """Copy a bundle into the node's data folder. A running node uses it from its next study."""
    from dicom_node.store.folders import DataFolder
    from dicom_node.store.shelf import Shelf, refuse_test_material
    from models.bundle import Bundle

    settings, bundle = load_config(config), Bundle.open(model)
    refuse_test_material(
        f"The model {bundle.name}", test_only=bundle.test_only, allowed=settings.allow_test_material
    )
    Shelf(DataFolder(settings.data_dir).models).activate(bundle)
    typer.echo(f"{bundle.name} is active.")


@app.command("list")
def list_(config: ConfigFile) -> None:
    """List the node's models."""
    from dicom_node.store.folders import DataFolder
    from dicom_node.store.shelf import Shelf

    shelf = Shelf(DataFolder(load_config(config).data_dir).models)
    active = {bundle.name for bundle in shelf.active()}
    rows = [
        (
            bundle.name,
            "active" if bundle.name in active else "",
            "TEST ONLY" if bundle.test_only else "",
            f"{bundle.radiomics.validation.auc:.2f}" if bundle.radiomics.validation else "",
            bundle.source,
        )
        for bundle in shelf.installed()
    ]
    if rows:
        print_table(("Model", "State", "Use", "AUC", "Source"), rows)
    else:
        typer.echo("No model is installed.")
