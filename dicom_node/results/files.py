"""Writing a result's objects into a folder."""

import io
from collections.abc import Sequence
from pathlib import Path

from pydicom import Dataset

from analysis.disk import make_folder, write_file
from dicom_node.config import Config
from dicom_node.results.document import build_pdf
from dicom_node.results.rejection import build_rejection
from dicom_node.results.result import Exam, Result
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
    """A result that measured nothing is the SR alone, unless an earlier summary would stay the newest picture.

    With `to_keep`, it also writes what the node makes the next version and the console's pictures from.
    """

    def write(kind: Kind, dataset: Dataset, name: str | None = None) -> None:
        dataset.save_as(content := io.BytesIO(), enforce_file_format=True)
        write_file(folder / (name or kind.file_name), content.getvalue())
        uids = str(dataset.SOPInstanceUID), str(dataset.SeriesInstanceUID)
        written.append(Written(kind, name or kind.file_name, *uids))

    written: list[Written] = []
    make_folder(folder)
    for exam in (exam for exam in result.exams if exam.name in source.examined):
        write(Kind.SEG, build_seg(result, exam, source.examined[exam.name]), exam.file(Kind.SEG.file_name))
        if to_keep:
            _keep(exam, source, folder, config)
    write(Kind.SR, build_sr(result, source, standard_title=config.report.standard_title))
    if result.exams or result.replaces:
        write(Kind.SUMMARY, summary := build_summary(result, source))
        if any(destination.takes(Kind.PDF) for destination in config.destinations):
            write(Kind.PDF, build_pdf(result, summary, source.header))
    if rejected:
        write(Kind.REJECTION, build_rejection(result, rejected, source.header))
    write_file(folder / RESULT_FILE, result.to_json())
    return written


def _keep(exam: Exam, source: Source, folder: Path, config: Config) -> None:
    examined = source.examined[exam.name]
    if config.console:
        write_file(folder / exam.file(SLICES_FILE), slice_archive(examined.shown, examined.regions))
    source.views[exam.name].save(content := io.BytesIO(), "PNG", compress_level=1)
    write_file(folder / exam.file(VIEWS_FILE), content.getvalue())
    for path in (path for path in examined.corrections.files if not path.match(CORRECTION_FILES)):
        write_file(folder / CORRECTION_FILES.replace("*", path.stem), path.read_bytes())
