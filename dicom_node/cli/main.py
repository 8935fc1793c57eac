"""The command tree, and the exit status of each kind of failure."""

import getpass
import sqlite3
import sys
from typing import Annotated

import typer

from analysis.errors import Declined, HepanodeError, SetupError
from dicom_node import __version__
from dicom_node.cli import (
    analyze,
    clinical,
    cohort,
    demo,
    features,
    jobs,
    model,
    segment,
    serve,
    status,
    train,
    upkeep,
    user,
    weights,
)
from dicom_node.cli.options import new_group
from dicom_node.logs import silence_libraries

FAILED, WRONG_CALL, DECLINED = 1, 2, 3

app = new_group(
    "Outline the organs on non-contrast abdominal CT and estimate the risk of hepatic encephalopathy."
)
for command in (
    *(demo.demo, serve.serve, analyze.analyze, segment.segment, features.features, train.train),
    *(status.status, status.doctor, status.audit, upkeep.submit, upkeep.backup, upkeep.erase, upkeep.files),
):
    app.command()(command)
app.add_typer(jobs.app, name="jobs")
app.add_typer(clinical.app, name="clinical")
app.add_typer(cohort.app, name="cohort")
app.add_typer(model.app, name="model")
app.add_typer(user.app, name="user")
app.add_typer(weights.app, name="weights")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hepanode {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    silence_libraries()


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="hepanode")
    except Declined as error:
        _stop(DECLINED, "Declined", error)
    except SetupError as error:
        _stop(WRONG_CALL, "Error", error)
    except PermissionError as error:  # the service's user sees less than the person who types the command
        _stop(FAILED, "Failed", f"{error}, for the user {getpass.getuser()}")
    except (HepanodeError, OSError, sqlite3.OperationalError) as error:
        _stop(FAILED, "Failed", error)


def _stop(code: int, word: str, error: Exception | str) -> None:
    *details, cause = str(error).splitlines() or [type(error).__name__]
    typer.echo("\n".join([*details, f"{word}: {cause}"]), err=True)
    sys.exit(code)
