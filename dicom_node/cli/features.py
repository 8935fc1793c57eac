"""`hepanode features`."""

import csv
import io
import math
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import Declined, SetupError
from analysis.radiomics.names import GRADIENT, LOGS, POINTWISE, feature_names, names_for
from analysis.radiomics.settings import Engine, Settings
from dicom_node.cli.options import Image

_FILTERS = {"log": LOGS} | {name: (name,) for name in (*POINTWISE, GRADIENT)}


def features(
    image: Image,
    mask: Annotated[Path, typer.Argument(metavar="MASK", help="A label image.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="One row for each label.")],
    label: Annotated[list[int] | None, typer.Option(metavar="N", min=1, help="Only this label.")] = None,
    wavelets: Annotated[bool, typer.Option("--wavelets", help="Add the 744 wavelet features.")] = False,
    filters: Annotated[
        list[str] | None,
        typer.Option("--filter", metavar="NAME", help=f"Add a filter's features: {', '.join(_FILTERS)}."),
    ] = None,
    spacing: Annotated[
        float | None, typer.Option(metavar="MM", min=0.1, help="Resample to this first.")
    ] = None,
    bin_width: Annotated[float, typer.Option(metavar="HU", help="The width of a grey level.")] = 25,
    engine: Annotated[Engine, typer.Option(help="What computes the features.")] = Engine.FAST,
) -> None:
    """Measure radiomic features, with pyradiomics' names and values."""
    import numpy as np
    from pydantic import ValidationError

    from analysis.disk import make_folder, write_file
    from analysis.images import place_on, read_image, read_labels
    from analysis.plain import describe
    from analysis.radiomics.extract import extract

    try:
        settings = Settings(bin_width=bin_width, spacing=spacing)
    except ValidationError as error:
        raise SetupError(describe(error)) from error
    names = feature_names(wavelets) + names_for(_images_of(filters or []))
    volume = read_image(image)
    labels = place_on(read_labels(mask)[0], volume)
    present = np.unique(labels.array[labels.array > 0]).tolist()
    if absent := [number for number in label or () if number not in present]:
        raise Declined(f"{mask} has no label {absent[0]}; its labels are {present}")
    if not present:
        raise Declined(f"{mask} is empty")

    rows = extract(volume, labels, dict.fromkeys(label or present, names), settings, engine)
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(["label", *names])
    for number, values in rows.items():
        writer.writerow([number, *("" if math.isnan(values[name]) else values[name] for name in names)])
    make_folder(out.parent)
    write_file(out, table.getvalue().encode())
    typer.echo(f"Wrote {out}: {len(rows)} label(s), {len(names)} features")


def _images_of(filters: list[str]) -> tuple[str, ...]:
    if unknown := [name for name in filters if name not in _FILTERS]:
        raise SetupError(f"unknown filter {unknown[0]!r}; choose from {', '.join(_FILTERS)}")
    return tuple(image for name in dict.fromkeys(filters) for image in _FILTERS[name])
