"""`hepanode jobs`."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import Declined, SetupError
from dicom_node.cli.options import (
    ConfigFile,
    Json,
    load_config,
    new_group,
    print_json,
    print_rows,
    printable,
    reading,
    recipe_named,
    writing,
)

Job = Annotated[int, typer.Argument(metavar="JOB", help="A number from `hepanode jobs`.")]
app = new_group("List the latest studies; or show, retry, resend, retract or enter findings for one.")


@app.callback(invoke_without_command=True)
def list_(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The node's config file.")] = None,
    state: Annotated[str | None, typer.Option(help="Only jobs in this state.")] = None,
    accession: Annotated[str | None, typer.Option(help="Only jobs with this accession number.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="At most this many.")] = 20,
    as_json: Json = False,
) -> None:
    from dicom_node.store.search import JOB_STATES, JobFilter, list_jobs

    if context.invoked_subcommand:
        return
    if config is None:
        raise SetupError("Missing option '--config'")
    if state and state.lower() not in JOB_STATES:
        raise SetupError(f"--state must be one of {', '.join(JOB_STATES)}")
    with reading(load_config(config)) as database:
        found = list_jobs(database, JobFilter(state and state.lower(), accession), limit)
    if as_json:
        print_json(found)
    else:
        print_rows(found, "id", "state", "accession", "study_date", "changed", "reason")


@app.command()
def show(job: Job, config: ConfigFile, as_json: Json = False) -> None:
    """Why each series was chosen or passed over, and how each delivery stands."""
    from dicom_node.store.overview import show_job

    with reading(load_config(config)) as database:
        found = show_job(database, job)
    if as_json:
        print_json(found)
        return
    reason = f" ({found['reason']})" if found["reason"] else ""
    typer.echo(printable(f"Job {job}, accession {found['accession'] or '-'}: {found['state']}{reason}"))
    series = [note | {"verdict": note["reason"] or f"chosen, as {note['use']}"} for note in found["series"]]
    print_rows(series, "number", "description", "images", "verdict")
    print_rows(
        found["deliveries"], "version", "kind", "destination", "state", "delivered", "failures", "problem"
    )


@app.command()
def retry(job: Job, config: ConfigFile) -> None:
    """Analyse a study again, with today's model and rules. Only a result that differs is sent."""
    from dicom_node.operations.jobs import retry

    with writing(config) as (store, actor):
        retry(store, job, actor)
    typer.echo(f"Job {job} is queued.")


@app.command()
def resend(
    job: Job,
    config: ConfigFile,
    to: Annotated[str | None, typer.Option(metavar="NAME", help="Only to this destination.")] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only what has not been delivered.")] = False,
) -> None:
    """Send the latest result's stored objects again, now."""
    from dicom_node.operations.jobs import resend

    with writing(config) as (store, actor):
        typer.echo(f"{resend(store, job, to, actor, only_waiting=waiting)} object(s) are queued.")


@app.command()
def retract(
    job: Job,
    config: ConfigFile,
    reason: Annotated[str, typer.Option(metavar="WORDS", help="Shown in the notice.")],
) -> None:
    """Put a notice into the study that its result no longer holds, and ask the PACS to hide that result."""
    from dicom_node.operations.jobs import retract

    with writing(config) as (store, actor):
        typer.echo(f"The notice is queued as version {retract(store, job, reason, actor).version}.")


@app.command()
def enter(
    job: Job,
    config: ConfigFile,
    findings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Such as ascites=yes; ascites= withdraws it."),
    ] = None,
    indication: Annotated[
        list[str] | None,
        typer.Option(metavar="RECIPE", help="Confirms that this model is meant for the patient."),
    ] = None,
) -> None:
    """State findings at the time of the scan, or confirm an indication. The report is revised."""
    from dicom_node.operations.findings import ENTERABLE, enter_findings, statement_of
    from dicom_node.store.overview import show_job

    stated = dict(finding.lower().partition("=")[::2] for finding in findings or ())
    if not stated.keys() <= ENTERABLE.keys():
        raise SetupError(f"A finding is one of {', '.join(ENTERABLE)}")
    with writing(config) as (store, actor):
        show_job(store.database, job)
        if (old := statement_of(store, job)) is None:
            raise Declined(f"job {job} has nothing to score")
        indicated = [*old.indications, *(recipe_named(name).name for name in indication or ())]
        merged = {name: f"{value:g}" for name, value in old.findings.items()} | stated
        enter_findings(store, job, old.stamp, indicated, {n: v for n, v in merged.items() if v}, actor)
    typer.echo("Saved. If that changes the report, it gets a new version.")
