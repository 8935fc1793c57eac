"""Writing a result's objects into a folder."""

import io
from collections.abc import Sequence
from pathlib import Path

from pydicom import Dataset

from analysis.disk import make_folder, write_file
from dicom_node.config import Config
from dicom_node.results.document import build_pdf
from dicom_node.results.rejection import build_rejection
from dicom_node.results.result import Result
from dicom_node.results.seg import build_seg
from dicom_node.results.slices import slice_archive
from dicom_node.results.source import Source
from dicom_node.results.sr import build_sr
from dicom_node.results.summary import build_summary
from dicom_node.results.written import CORRECTION_FILES, RESULT_FILE, SLICES_FILE, VIEWS_FILE, Kind, Written


def write_result(
    result: Result,
    source: Source,
    folder: Path,
    config: Config,
    rejected: Sequence[Written] = (),
    *,
    to_keep: bool = False,
) -> list[Written]:
    """A damaged series gets the SR alone, unless an earlier summary would stay the newest picture.

    With `to_keep`, it also writes what the node makes the next version from.
    """
    objects: dict[Kind, Dataset] = {}
    if source.examined:
        objects[Kind.SEG] = build_seg(result, source.examined)
    objects[Kind.SR] = build_sr(result, source, standard_title=config.report.standard_title)
    if Kind.SEG in objects or result.replaces:
        objects[Kind.SUMMARY] = build_summary(result, source)
        if any(destination.takes(Kind.PDF) for destination in config.destinations):
            objects[Kind.PDF] = build_pdf(result, objects[Kind.SUMMARY], source.header)
    if rejected:
        objects[Kind.REJECTION] = build_rejection(result, rejected, source.header)

    make_folder(folder)
    for kind, dataset in objects.items():
        content = io.BytesIO()
        dataset.save_as(content, enforce_file_format=True)
        write_file(folder / kind.file_name, content.getvalue())
    write_file(folder / RESULT_FILE, result.to_json())
    if to_keep:
        _keep(source, folder, config)
    return [
        Written(kind, str(dataset.SOPClassUID), str(dataset.SOPInstanceUID), str(dataset.SeriesInstanceUID))
        for kind, dataset in objects.items()
    ]


def _keep(source: Source, folder: Path, config: Config) -> None:
    if config.console and source.examined:
        write_file(folder / SLICES_FILE, slice_archive(source.examined.scan.volume, source.examined.regions))
    if source.views:
        content = io.BytesIO()
        source.views.save(content, "PNG", compress_level=1)
        write_file(folder / VIEWS_FILE, content.getvalue())
    for path in source.examined.corrections.files if source.examined else ():
        if not path.match(CORRECTION_FILES):
            write_file(folder / CORRECTION_FILES.replace("*", path.stem), path.read_bytes())
