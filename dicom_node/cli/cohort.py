"""`hepanode cohort`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import Declined, SetupError, TryLater
from dicom_node.cli.options import (
    ConfigFile,
    Event,
    Id,
    MaybeConfigFile,
    Outcome,
    Time,
    WeightsDir,
    load_config,
    new_group,
    printable,
    progress_bar,
    recipe_named,
)

if TYPE_CHECKING:
    from models.cohort.record import Record
    from models.cohort.sheet import CohortSheet

SheetFile = Annotated[Path, typer.Argument(metavar="SHEET", help="One row for each study, as CSV or xlsx.")]
RecipeName = Annotated[str, typer.Option(metavar="NAME", help="The model that the cohort is for.")]
app = new_group("Fetch a cohort's studies and measure them.")


class Retrieval(StrEnum):
    GET = "get"
    MOVE = "move"


@app.command()
def pull(
    sheet: SheetFile,
    config: ConfigFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets one folder for each study.")],
    method: Annotated[Retrieval | None, typer.Option(help="By default C-GET, if the PACS offers it.")] = None,
    outcome: Outcome = None,
    time: Time = None,
    id_: Id = None,
    event: Event = None,
    recipe: RecipeName = "he",
) -> None:
    """Fetch the sheet's studies from the PACS. A second run fetches only what is missing."""
    from dicom_node.cohort.pull import pull

    settings, records = load_config(config), _read(sheet, recipe, (outcome, time, id_, event)).records
    problems = []
    with progress_bar("Fetching") as progress:
        for record, problem in pull(
            records, settings, out, method, progress, recipe_named(recipe).protocol.modality
        ):
            _tell(record, str(problem))
            problems.append(problem)
    count = f"{len(records) - len(problems)} of {len(records)} studies are in {out}"
    if passing := [problem for problem in problems if isinstance(problem, TryLater)]:
        raise TryLater(f"{count}; run the command again for {len(passing)} more ({passing[-1]})")
    if len(problems) == len(records):
        raise Declined("none of the sheet's studies could be fetched")
    typer.echo(count)


@app.command()
def extract(
    sheet: SheetFile,
    images: Annotated[
        Path, typer.Option(metavar="DIR", help="Holds the studies, each in a folder of its own.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For features.csv, exclusions.csv and masks.html.")
    ],
    config: MaybeConfigFile = None,
    weights: WeightsDir = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Local processes.  [default: one for 4 cores]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask cluster instead.")
    ] = None,
    without_gas: Annotated[
        bool, typer.Option("--without-gas", help="Leave bowel gas out of the features.")
    ] = False,
    drawn: Annotated[
        bool,
        typer.Option("--drawn", help="Take the region that the paper drew by hand from the sheet's masks."),
    ] = False,
    outcome: Outcome = None,
    time: Time = None,
    id_: Id = None,
    event: Event = None,
    recipe: RecipeName = "he",
) -> None:
    """Measure every study as the node would. A second run does only what is new or failed."""
    from analysis.findings import Method
    from analysis.segmentation.weights import Weights
    from dicom_node.cohort import outputs
    from dicom_node.cohort.archive import Archive
    from dicom_node.cohort.extract import extract
    from dicom_node.cohort.identity import reconcile
    from dicom_node.cohort.keys import own_secret
    from dicom_node.executors.cluster import ClusterRunner
    from dicom_node.executors.local import LocalExecutor

    settings, cohort = load_config(config, weights), _read(sheet, recipe, (outcome, time, id_, event))
    protocol = cohort.recipe.protocol
    if drawn and not protocol.drawn:
        raise SetupError(f"--drawn is for a recipe whose paper drew a region by hand, which {recipe} is not")
    origin = Weights.open(settings.weights_dir, protocol.modality).origin
    method = Method(without_gas=without_gas, drawn=drawn, weights=origin.weights)
    executor = ClusterRunner(settings, scheduler) if scheduler else LocalExecutor(settings, workers)
    with progress_bar("Measuring") as progress:
        outcomes = extract(cohort, Archive.index(images), method, settings, executor, out, progress)
    pairs = reconcile(cohort.records, outcomes)
    outputs.write_outputs(cohort.recipe, pairs, method, own_secret(), out)

    excluded = [(record, one.excluded) for record, one in pairs if one.excluded]
    for record, reason in excluded:
        _tell(record, reason)
    if len(excluded) == len(pairs):
        raise Declined(f"every study was excluded; {out / outputs.EXCLUSIONS} says why")
    typer.echo(
        f"Check the outlines in {out / outputs.CONTACT_SHEET}. Exclusions are in {out / outputs.EXCLUSIONS}."
    )
    typer.echo(f"{len(pairs) - len(excluded)} of {len(pairs)} studies are in {out / outputs.FEATURES}")


def _read(path: Path, recipe: str, columns: tuple[str | None, ...]) -> "CohortSheet":
    from models.cohort.headings import ColumnNames
    from models.cohort.sheet import read_cohort_sheet

    os.umask(0o077)  # all that these commands write is patient data
    sheet = read_cohort_sheet(path, recipe_named(recipe), ColumnNames(*columns))
    typer.echo(printable(sheet.account))
    return sheet


def _tell(record: "Record", problem: str) -> None:
    typer.echo(printable(f"Row {record.line} ({record.accession or record.study_uid}): {problem}"))
