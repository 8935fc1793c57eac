"""Writing a result's objects into a folder."""

import io
from pathlib import Path

from pydicom import Dataset

from analysis.disk import make_folder, write_file
from analysis.verdicts import Damaged, Examined
from dicom_node.results.result import Result
from dicom_node.results.seg import build_seg
from dicom_node.results.sr import build_sr
from dicom_node.results.summary import build_summary
from dicom_node.results.written import RESULT_FILE, Kind, Written


def write_result(
    result: Result, chosen: Examined | Damaged, folder: Path, *, automatic: bool, standard_title: bool
) -> list[Written]:
    """A damaged series gets the SR alone, unless an earlier summary would stay the newest picture."""
    objects: dict[Kind, Dataset] = {}
    if isinstance(chosen, Examined):
        objects[Kind.SEG] = build_seg(result, chosen, automatic=automatic)
    if Kind.SEG in objects or result.replaces:
        objects[Kind.SUMMARY] = build_summary(result, chosen)
    objects[Kind.SR] = build_sr(result, chosen, objects.get(Kind.SEG), standard_title=standard_title)

    make_folder(folder)
    written = []
    for kind in Kind:
        if (dataset := objects.get(kind)) is not None:
            content = io.BytesIO()
            dataset.save_as(content, enforce_file_format=True)
            write_file(folder / kind.file_name, content.getvalue())
            written.append(Written(kind, str(dataset.SOPClassUID), str(dataset.SOPInstanceUID)))
    write_file(folder / RESULT_FILE, result.to_json())
    return written
