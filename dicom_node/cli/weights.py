"""`hepanode weights`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import SetupError
from analysis.scan_kinds import Modality
from analysis.segmentation.settings import EngineName
from dicom_node.cli.options import Image, MaybeConfigFile, WeightsDir, load_config, new_group, print_table

RELEASES = "https://github.com/wasserth/TotalSegmentator/releases/download"

app = new_group("Install and check TotalSegmentator's weights.")
Target = Annotated[
    Path | None, typer.Option("--to", metavar="DIR", help="Where to put them, if not as configured.")
]
Scans = Annotated[Modality, typer.Option(case_sensitive=False, help="The scans that the weights are for.")]


@app.command()
def fetch(
    to: Target = None,
    config: MaybeConfigFile = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where the zip files are, if not on GitHub."),
    ] = None,
    modality: Scans = Modality.CT,
) -> None:
    """Download the official weights."""
    from rich.progress import DownloadColumn, Progress

    from analysis.disk import DRAFT_PREFIX, make_folder
    from analysis.segmentation.tasks import TASKS
    from dicom_node.network.download import download

    root = _target(config, to)
    source = source or f"{RELEASES}/{TASKS[modality].release}"
    make_folder(root)
    with tempfile.TemporaryDirectory(dir=root, prefix=DRAFT_PREFIX) as folder:
        with Progress(*Progress.get_default_columns(), DownloadColumn()) as progress:
            for part in TASKS[modality].parts:
                task = progress.add_task(f"Dataset{part.task}")
                download(
                    f"{source.rstrip('/')}/{part.name}.zip",
                    Path(folder, f"{part.name}.zip"),
                    lambda done, total: progress.update(task, completed=done, total=total),  # noqa: B023
                )
        _install([Path(folder)], root, modality)


@app.command("import")
def import_(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Folders or zip files.")],
    to: Target = None,
    config: MaybeConfigFile = None,
    modality: Scans = Modality.CT,
) -> None:
    """Install the weights from folders or zip files, on a host without internet."""
    _install(sources, _target(config, to), modality)


@app.command()
def verify(
    image: Image,
    weights: WeightsDir = None,
    config: MaybeConfigFile = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also compare this model's output.")
    ] = None,
    modality: Scans = Modality.CT,
) -> None:
    """Compare Hepanode's regions with a plain TotalSegmentator run on one of your scans."""
    if model and modality is not Modality.CT:
        raise SetupError("--model is for CT; a model that reads MR needs several series")
    from analysis.features import region_features
    from analysis.images import read_ct, read_image
    from analysis.orientation import Turn
    from analysis.regions.derive import derive_regions
    from analysis.regions.islands import drop_islands
    from analysis.segmentation.compare import compare_regions
    from analysis.segmentation.reference import TotalSegmentatorEngine
    from analysis.segmentation.segment import segment, survey
    from analysis.segmentation.weights import Weights
    from dicom_node.pipeline import load_networks
    from models.bundle import Bundle

    settings, bundle = load_config(config, weights), Bundle.open(model) if model else None
    if bundle:
        bundle.check_measurable()
    Weights.open(settings.weights_dir, modality)  # which says how to get them
    stored = read_ct(image) if modality is Modality.CT else read_image(image)
    volume = Turn.to_standard(stored).apply(stored)
    engine = load_networks(settings, EngineName.FAST).for_(modality).engine
    ours = segment(engine, volume, survey(engine, volume)).outlines.regions
    typer.echo("Running TotalSegmentator, which takes minutes without a GPU.")
    labels = TotalSegmentatorEngine(engine.weights, settings.segmentation.device).plain_run(volume)
    plain = derive_regions(drop_islands(volume.with_array(labels))).regions

    print_table(
        ("Region", "Hepanode mL", "TotalSegmentator mL", "Dice"),
        (
            (a.region, f"{a.first_ml:.1f}", f"{a.second_ml:.1f}", f"{a.dice:.4f}")
            for a in compare_regions(ours, plain)
        ),
    )
    if bundle:
        first, second = (
            bundle.imaging_score(
                region_features(volume, regions, bundle.features, bundle.method, settings.radiomics.engine)
            )
            for regions in (ours, plain)
        )
        typer.echo(
            f"Model output, for this comparison only: {first:.4f} (Hepanode), {second:.4f} (plain run)."
        )


def _target(config: Path | None, to: Path | None) -> Path:
    from dicom_node.store.folders import DataFolder

    settings = load_config(config, to)
    if settings.weights_dir.is_relative_to(settings.data_dir):
        DataFolder(settings.data_dir).check_owner()
    return settings.weights_dir


def _install(sources: list[Path], root: Path, modality: Modality) -> None:
    from analysis.segmentation.install import install_weights

    origin = install_weights(sources, root, modality).origin
    typer.echo(f"Installed {'TEST ONLY ' * origin.test_only}weights {origin.weights} in {root}")
