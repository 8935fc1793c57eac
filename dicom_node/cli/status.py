"""`hepanode status`, `audit` and `doctor`."""

from typing import Annotated

import typer

from analysis.errors import TryLater
from dicom_node.cli.options import ConfigFile, Json, load_config, print_json, print_rows, printable, reading


def status(config: ConfigFile, as_json: Json = False) -> None:
    """Whether the node runs, the studies in each state, and the objects on their way."""
    from dicom_node.store.folders import DataFolder
    from dicom_node.store.overview import count_work

    settings = load_config(config)
    folder = DataFolder(settings.data_dir)
    with reading(settings) as database:
        work = {"running": folder.is_claimed(), "shadow": settings.shadow, "free_gb": folder.free_gb()}
        found = count_work(database)
    if as_json:
        print_json(work | found)
        return
    mode = (
        "is not running"
        if not work["running"]
        else "runs in shadow mode"
        if settings.shadow
        else "is running"
    )
    low = ", so images are refused" * (work["free_gb"] < settings.limits.free_disk_gb)
    typer.echo(f"The node {mode}. {work['free_gb']:.1f} GB of disk are free{low}.")
    typer.echo("Studies: " + (", ".join(f"{n} {state}" for state, n in found["studies"].items()) or "none"))
    for row in found["outbox"]:
        problem = f" ({row['problem']})" if row["problem"] else ""
        typer.echo(printable(f"For {row['destination']}: {row['objects']} object(s) {row['state']}{problem}"))


def audit(
    config: ConfigFile,
    job: Annotated[int | None, typer.Option(help="Only this job's entries.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The latest this many.")] = 100,
    as_json: Json = False,
) -> None:
    """What was received, sent, changed and deleted, and by whom."""
    from dicom_node.store.search import AuditFilter, list_audit

    with reading(load_config(config)) as database:
        entries = list_audit(database, AuditFilter(job), limit)[::-1]
    if as_json:
        print_json(entries)
    else:
        print_rows(entries, "time", "actor", "action", "job", "detail")


def doctor(config: ConfigFile) -> None:
    """Check the config, weights, model, disk, GPU and each peer, and say how to mend what fails."""
    settings = load_config(config)
    from dicom_node.operations.doctor import examine

    failed = []
    for diagnosis in examine(settings):
        typer.echo(
            printable(f"{'ok  ' if diagnosis.healthy else 'FAIL'}  {diagnosis.subject}: {diagnosis.words}")
        )
        failed += [diagnosis.subject] * (not diagnosis.healthy)
    if failed:
        raise TryLater(", ".join(failed))
