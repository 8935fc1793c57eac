"""`hepanode train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import SetupError
from dicom_node.cli.options import (
    Event,
    FeatureTable,
    Id,
    Outcome,
    Time,
    printable,
    progress_bar,
    recipe_named,
)
from models.learning.options import Integration, Options


def train(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="he, fibrosis, child-pugh, hcc-survival or pancreatitis.")
    ],
    table: FeatureTable,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the model, report.html and metrics.json.")],
    outcome: Outcome = None,
    time: Time = None,
    id_: Id = None,
    event: Event = None,
    external_centre: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Hold this centre back as the external test.")
    ] = None,
    external: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Use this as the external test.")
    ] = None,
    second_masks: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Features from second masks.  [default: TABLE-repeats.csv]"),
    ] = None,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="For he: auto, paper or penalised. For child-pugh: linear, forest or resnet."
        ),
    ] = None,
    pretrained: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The ResNet's ImageNet weights, if not from the model hub."),
    ] = None,
    integration: Annotated[
        Integration,
        typer.Option(help="Join the flags to the radiomics score, or to each feature as the paper does."),
    ] = Integration.SCORE,
    population: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Your own, if not the paper's.")
    ] = None,
    criterion: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="One of your own criteria.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, max=100, help="Outer folds.")] = 10,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Repeats of the nested validation.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**30, help="For every random choice.")] = 0,
) -> None:
    """Train a model and validate it by nested cross-validation."""
    from models.cohort.development import Development, by_centre, by_table
    from models.cohort.export import repeats_path
    from models.cohort.headings import ColumnNames
    from models.cohort.table import read_table, with_repeats
    from models.report.files import write_report

    chosen, named = recipe_named(recipe), ColumnNames(outcome, time, id_, event)
    learner = (learner or chosen.learners[0]).lower()
    if learner not in chosen.learners:
        raise SetupError(f"--learner for {chosen.name} is one of {', '.join(chosen.learners)}")
    if external and external_centre:
        raise SetupError("Give --external or --external-centre, not both")
    if not all(
        0 < len(words.strip()) <= 200 and words.isprintable()
        for words in [population or "-", *(criterion or ())]
    ):
        raise SetupError("--population and --criterion take one line of up to 200 characters")
    patients = read_table(table, chosen, named)
    typer.echo(printable(f"{patients.account} Features: {len(patients.cohort.names):,} columns."))
    if second_masks or repeats_path(table).is_file():
        patients = with_repeats(patients, second_masks or repeats_path(table))
    data = by_centre(patients, external_centre) if external_centre else Development(patients)
    if external:
        data = by_table(patients, read_table(external, chosen, named))
    data = replace(data, population=population, criteria=tuple(criterion) if criterion else None)

    options = Options(
        learner=learner,
        pretrained=pretrained,
        integration=integration,
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar("Fitting") as progress:
        trained = chosen.train(data, options, progress)
    lines = write_report(trained.page, trained.metrics, out)
    trained.bundle.save(out, trained.files)
    typer.echo("\n".join([f"Wrote the model {trained.bundle.name} to {out}", *lines]))
