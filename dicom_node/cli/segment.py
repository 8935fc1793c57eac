"""`hepanode segment`."""

from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import SetupError
from analysis.segmentation.settings import EngineName
from dicom_node.cli.options import Image, MaybeConfigFile, WeightsDir, load_config, print_table

SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".mha")


def segment(
    image: Image,
    out: Annotated[
        Path, typer.Option(metavar="LABELS.nii.gz", help="Labels with TotalSegmentator's class ids.")
    ],
    weights: WeightsDir = None,
    engine: Annotated[
        EngineName | None, typer.Option(help="What runs the networks.  [default: fast]")
    ] = None,
    config: MaybeConfigFile = None,
) -> None:
    """Outline the organs of one CT volume."""
    if not out.name.endswith(SUFFIXES):
        raise SetupError(f"--out must end in one of {', '.join(SUFFIXES)}")
    from analysis.images import read_ct, write_labels
    from analysis.organs import Organ
    from analysis.orientation import Turn
    from analysis.segmentation.segment import segment, survey
    from dicom_node.pipeline import load_networks
    from dicom_node.results.wording import TEST_WARNING

    stored = read_ct(image)
    networks = load_networks(load_config(config, weights), engine)
    turn = Turn.to_standard(stored)
    volume = turn.apply(stored)
    labels = segment(networks.engine, volume, survey(networks.engine, volume)).labels.array
    out.parent.mkdir(parents=True, exist_ok=True)
    write_labels(stored.with_array(turn.undo(labels)), networks.origin, out)

    volumes = {organ: (labels == organ.value).sum() * volume.voxel_ml for organ in Organ}
    print_table(
        ("Class", "Organ", "mL"), ((o.value, o.name.lower(), f"{ml:.1f}") for o, ml in volumes.items())
    )
    if networks.origin.test_only:
        typer.echo(TEST_WARNING)
    typer.echo(f"Wrote {out}")
