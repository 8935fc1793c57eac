"""Writing a result's objects into a folder."""

import io
from collections.abc import Sequence
from pathlib import Path

from pydicom import Dataset

from analysis.disk import make_folder, write_file
from analysis.verdicts import Damaged, Examined
from dicom_node.config import Config
from dicom_node.results.document import build_pdf
from dicom_node.results.rejection import build_rejection
from dicom_node.results.result import Result
from dicom_node.results.seg import build_seg
from dicom_node.results.sr import build_sr
from dicom_node.results.summary import build_summary
from dicom_node.results.written import RESULT_FILE, Kind, Written


def write_result(
    result: Result, chosen: Examined | Damaged, folder: Path, config: Config, rejected: Sequence[Written] = ()
) -> list[Written]:
    """A damaged series gets the SR alone, unless an earlier summary would stay the newest picture."""
    objects: dict[Kind, Dataset] = {}
    if isinstance(chosen, Examined):
        objects[Kind.SEG] = build_seg(result, chosen)
    objects[Kind.SR] = build_sr(
        result, chosen, objects.get(Kind.SEG), standard_title=config.report.standard_title
    )
    if Kind.SEG in objects or result.replaces:
        objects[Kind.SUMMARY] = build_summary(result, chosen)
        if any(destination.takes(Kind.PDF) for destination in config.destinations):
            objects[Kind.PDF] = build_pdf(result, objects[Kind.SUMMARY], chosen.header)
    if rejected:
        objects[Kind.REJECTION] = build_rejection(result, rejected, chosen.header)

    make_folder(folder)
    for kind, dataset in objects.items():
        content = io.BytesIO()
        dataset.save_as(content, enforce_file_format=True)
        write_file(folder / kind.file_name, content.getvalue())
    write_file(folder / RESULT_FILE, result.to_json())
    return [
        Written(kind, str(dataset.SOPClassUID), str(dataset.SOPInstanceUID), str(dataset.SeriesInstanceUID))
        for kind, dataset in objects.items()
    ]
