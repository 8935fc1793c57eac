"""`hepanode status` and `hepanode jobs`."""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analysis.errors import SetupError
from dicom_node.cli.options import ConfigFile, Json, load_config, print_table, printable

if TYPE_CHECKING:
    from dicom_node.store.database import Database


def status(config: ConfigFile, as_json: Json = False) -> None:
    """Count the studies in each state, and the objects that wait to be sent."""
    from dicom_node.store.overview import count_work

    with closing(_open(config)) as database:
        work = count_work(database)
    if as_json:
        typer.echo(json.dumps(work, indent=1))
        return
    typer.echo("Studies: " + (", ".join(f"{n} {state}" for state, n in work["studies"].items()) or "none"))
    for waiting in work["undelivered"]:
        problem = f" ({waiting['problem']})" if waiting["problem"] else ""
        typer.echo(f"Waiting for {waiting['destination']}: {waiting['objects']} object(s){problem}")


def jobs(
    config: ConfigFile,
    job: Annotated[int | None, typer.Argument(metavar="[JOB]", help="Show this job in full.")] = None,
    state: Annotated[str | None, typer.Option(help="List only jobs in this state.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="List at most this many.")] = 20,
    as_json: Json = False,
) -> None:
    """List the latest studies, or show one with its series and deliveries."""
    from dicom_node.store.overview import list_jobs, show_job

    with closing(_open(config)) as database:
        found = list_jobs(database, state, limit) if job is None else show_job(database, job)
    if as_json:
        typer.echo(json.dumps(found, indent=1))
    elif isinstance(found, list):
        _print(found, "id", "state", "accession", "study_date", "changed", "reason")
    else:
        typer.echo(printable(f"Job {job}, accession {found['accession'] or '-'}: {found['state']}"))
        if found["reason"]:
            typer.echo(printable(found["reason"]))
        series = [note | {"verdict": note["reason"] or "chosen"} for note in found["series"]]
        _print(series, "number", "description", "images", "verdict")
        _print(found["deliveries"], "version", "kind", "destination", "delivered", "failures", "problem")


def _print(rows: list[dict[str, Any]], *columns: str) -> None:
    print_table(
        [name.replace("_", " ").capitalize() for name in columns], ([r[c] for c in columns] for r in rows)
    )


def _open(config: Path) -> "Database":
    from dicom_node.store.database import Database
    from dicom_node.store.folders import DataFolder

    path = DataFolder(load_config(config).data_dir).database
    if not path.exists():
        raise SetupError(f"There is no {path}: the node has not run with this config yet")
    return Database(path)
