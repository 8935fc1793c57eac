"""`hepanode analyze`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import Declined, SetupError
from dicom_node.cli.clinical import say_ignored
from dicom_node.cli.options import MaybeConfigFile, WeightsDir, load_config, printable

if TYPE_CHECKING:
    from analysis.outliners import Outliner
    from dicom_node.clinical.dossier import Dossier
    from dicom_node.config import Config

OPERATOR = "the operator, who named the model"


def analyze(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY_DIR", help="A folder with one study's DICOM files.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For seg.dcm, sr.dcm, summary.dcm and result.json.")
    ],
    config: MaybeConfigFile = None,
    weights: WeightsDir = None,
    masks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A DICOM SEG or label image to use in place of the networks."),
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="A model bundle. Naming one confirms that it is meant for this patient."
        ),
    ] = None,
    clinical: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A sheet of clinical data, as CSV or xlsx.")
    ] = None,
) -> None:
    """Analyse one study on disk, as the node would."""
    from dicom_node.request import Request
    from dicom_node.results import clinical_wording, wording
    from dicom_node.results.result import exam_file
    from dicom_node.results.written import RESULT_FILE, Kind
    from dicom_node.store.shelf import Shelf
    from models.bundle import Bundle
    from models.recipes import RECIPES

    settings = load_config(config, weights)
    if not study.is_dir():
        raise SetupError(f"{study} is not a folder")
    models = tuple(Bundle.open(folder) for folder in model or ())
    indications = {bundle.recipe: OPERATOR for bundle in models}
    if len(indications) < len(models):
        raise SetupError("--model names two models for the same outcome; give one of them")
    if config and not models:
        models = Shelf.of(settings).active()
    for bundle in models:
        bundle.check_measurable()
    dossier = _dossier(settings, clinical)
    # With a model that needs contrast, the masks are for its regions, and the networks do the rest.
    further = [bundle for bundle in models if model and bundle.about.has_own_exam]
    drawn = masks if further else None
    if drawn and len(models) > 1:
        raise SetupError("--masks lie on one model's series; name that model alone")
    outliner = _outliner(settings, None if drawn else masks)
    names = [
        RESULT_FILE,
        *(kind.file_name for kind in Kind),
        *(exam_file(recipe, Kind.SEG.file_name) for recipe in RECIPES),
    ]
    for name in names:
        (out / name).unlink(missing_ok=True)  # an earlier run's would pass for this study's
    outcome = Request(study, out, models, indications, dossier=dossier, drawn=drawn).run(settings, outliner)

    for note in outcome.series:
        verdict = f"passed over, because {note.reason}" if note.reason else f"chosen, as {note.use}"
        typer.echo(printable(f"Series {note.number} {note.description} ({note.images} images): {verdict}"))
    answered = {risk.recipe for risk in outcome.result.risks} if outcome.result else set()
    for about in (bundle.about for bundle in further if bundle.recipe not in answered):
        typer.echo(
            f"The {about.name} model did not run. It needs {about.protocol.modality} of the liver with contrast, "
            f"and is only for {about.population}."
        )
    if outcome.result is None:
        raise Declined(outcome.declined)
    result, written = outcome.result, [item.file_name for item in outcome.written]
    if result.exams:  # the first SEG always has the plain name
        written[0] = (out / written[0]).rename(out / Kind.SEG.file_name).name
    for name in (*written, RESULT_FILE):
        typer.echo(f"Wrote {out / name}")
    if not result.exams:
        raise Declined(result.failure or "; ".join(result.obstacles.values()))
    lines = [clinical_wording.values(result), *clinical_wording.scores(result), *wording.caveats(result)]
    if clinical and not (result.chart.values or result.chart.refusals):
        lines.append(f"No value of {clinical} was used: none is this patient's, near the scan and needed.")
    typer.echo("\n".join([*filter(None, lines), wording.headline(result)]))


def _dossier(config: "Config", sheet: Path | None) -> "Dossier":
    from dicom_node.clinical.codes import Codes
    from dicom_node.clinical.dossier import Dossier
    from models.clinical.sheet import read_clinical_sheet

    if sheet is None:
        return Dossier()
    found = read_clinical_sheet(sheet, "sheet", Codes.load(config.clinical.codes).in_sheet)
    say_ignored(found.ignored)
    return Dossier(found.entries, named_by_operator=True)


def _outliner(config: "Config", masks: Path | None) -> "Outliner":
    from dicom_node.pipeline import load_networks

    if masks is None:
        return load_networks(config)
    from analysis.supplied import SuppliedMasks

    supplied = SuppliedMasks.read(masks)
    if supplied.has_aorta or not (config.segmentation.weights or config.weights_dir.exists()):
        return supplied
    return replace(supplied, engine=load_networks(config).engine)
