"""`hepanode submit`, `backup`, `erase` and `files`."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import SetupError
from dicom_node.cli.options import ConfigFile, print_rows, writing


def submit(
    config: ConfigFile,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A folder, a CD, or its DICOMDIR.")
    ] = None,
    accession: Annotated[str | None, typer.Option(help="Fetch this study from the PACS instead.")] = None,
    indication: Annotated[
        list[str] | None,
        typer.Option(metavar="RECIPE", help="Confirms that this model is meant for the patient."),
    ] = None,
) -> None:
    """Give the node a study by hand. Its results go to the destinations, whatever its age."""
    from dicom_node.operations.submit import submit_accession, submit_folder
    from models.recipes import RECIPES

    indications = tuple(name.lower() for name in indication or ())
    if not set(indications) <= RECIPES.keys():
        raise SetupError(f"--indication must be one of {', '.join(RECIPES)}")
    if (folder is None) == (not accession):
        raise SetupError("Give either a folder or --accession")
    with writing(config) as (store, actor):
        if folder:
            jobs = submit_folder(store, folder, indications, actor)
        else:
            jobs = submit_accession(store, accession or "", indications, actor)
        waits = (
            ""
            if store.folder.is_claimed()
            else " The node is not running; it will take this up when it starts."
        )
    typer.echo(f"Queued as job {', '.join(map(str, jobs))}.{waits}")


def backup(
    config: ConfigFile, out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")]
) -> None:
    """Copy the node's state while it runs. To restore, put the copy in the data folder's place."""
    from dicom_node.operations.backup import back_up

    with writing(config) as (store, actor):
        back_up(store, out, actor)
    typer.echo(f"Wrote {out}")


def erase(
    patient_id: Annotated[str, typer.Argument(metavar="PATIENT_ID")],
    config: ConfigFile,
    issuer: Annotated[str | None, typer.Option(help="The issuer of the ID, where several use it.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete one patient's images, results, jobs and clinical data from the node. The PACS keeps what it was sent."""
    from dicom_node.operations.erase import erase, holdings_of
    from dicom_node.store.overview import show_job

    with writing(config) as (store, actor):
        held = holdings_of(store, patient_id, issuer)
        what = f"{len(held.jobs)} job(s) and {len(held.values)} clinical value(s)"
        print_rows(
            [show_job(store.database, job) for job in held.jobs], "id", "state", "accession", "study_date"
        )
        if not yes:
            typer.confirm(f"Erase {what} for good?", abort=True)
        erase(store, held, actor)
    typer.echo(f"Erased {what}.")


def files(out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")]) -> None:
    """Write out the sample config and code maps, and the systemd unit with its sysusers and tmpfiles entries."""
    from dicom_node.deploy import FILES

    if taken := [path.name for path in FILES if (out / path.name).exists()]:
        raise SetupError(f"{out / taken[0]} exists already; give another folder")
    out.mkdir(parents=True, exist_ok=True)
    for path in FILES:
        (out / path.name).write_bytes(path.read_bytes())
        typer.echo(f"Wrote {out / path.name}")
