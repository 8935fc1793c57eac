"""`hepanode clinical`."""

from pathlib import Path
from typing import Annotated

import typer

from dicom_node.cli.options import ConfigFile, Json, new_group, print_json, print_rows, printable, writing

app = new_group(
    "Give the node a sheet of clinical data, see what it holds on a patient, or strike a value out."
)
MOST_IGNORED_SHOWN = 30


@app.command("import")
def import_(
    sheet: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or xlsx, with patient_id and date.")],
    config: ConfigFile,
) -> None:
    """Store a sheet's values. Reports that they change are revised."""
    from dicom_node.clinical.codes import Codes
    from dicom_node.operations.clinical import import_sheet

    with writing(config) as (store, actor):
        changed, found = import_sheet(store, sheet, Codes.load(store.config.clinical.codes), actor)
    say_ignored(found.ignored)
    patients = len({(entry.person.id, entry.person.issuer) for entry in found.entries})
    typer.echo(f"Read {len(found.entries)} value(s) of {patients} patient(s); {changed} are new or changed.")


def say_ignored(names: list[str]) -> None:
    if names:
        more = f" and {len(names) - MOST_IGNORED_SHOWN} more" * (len(names) > MOST_IGNORED_SHOWN)
        typer.echo(
            printable(
                f"Ignored, as no fact that Hepanode knows: {', '.join(names[:MOST_IGNORED_SHOWN])}{more}."
            )
        )


@app.command()
def show(
    patient_id: Annotated[str, typer.Argument(metavar="PATIENT_ID")],
    config: ConfigFile,
    as_json: Json = False,
) -> None:
    """Every value under an ID, and under those merged with it, with why any cannot be used."""
    from dicom_node.store.audit import Action

    with writing(config) as (store, actor):
        entries = store.observations.under(patient_id)
        store.audit.record(actor, Action.VIEWED, None, f"{len(entries)} clinical value(s)")
    rows = [
        {
            "number": entry.observation.number,
            "name": entry.observation.name,
            "value": entry.observation.shown,
            "usable": entry.observation.value is not None,
            "time": entry.observation.when,
            "origin": entry.observation.origin,
            "patient_id": entry.person.id,
            "issuer": entry.person.issuer,
            "born": entry.person.born and entry.person.born.isoformat(),
            "sex": entry.person.sex,
        }
        for entry in entries
    ]
    if as_json:
        print_json(rows)
    elif rows:
        print_rows(rows, *(name for name in rows[0] if name != "usable"))
    else:
        typer.echo("The node holds no clinical data under this ID.")


@app.command()
def strike(
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="From `clinical show`.")], config: ConfigFile
) -> None:
    """Put a wrong value out of use, until its source changes it. Reports that used it are revised."""
    from dicom_node.operations.clinical import strike_value

    with writing(config) as (store, actor):
        strike_value(store, number, actor)
    typer.echo(f"Value {number} is struck out.")


@app.command()
def unmerge(patient_id: Annotated[str, typer.Argument(metavar="PATIENT_ID")], config: ConfigFile) -> None:
    """Part an ID from those that it was wrongly merged with. Reports that this changes are revised."""
    from dicom_node.operations.clinical import unmerge

    with writing(config) as (store, actor):
        typer.echo(f"Undid {unmerge(store, patient_id, actor)} merge(s).")
