"""An IOCM rejection note: a Key Object Selection that asks the PACS to hide objects that we sent."""

from collections.abc import Sequence

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes

from dicom_node.results.identity import blank_source, new_instance, stamp
from dicom_node.results.result import Result
from dicom_node.results.written import Kind, Written


def build_rejection(result: Result, rejected: Sequence[Written], source: Dataset) -> Dataset:
    objects = [blank_source(result, item.kind.sop_class, item.uid, item.series_uid) for item in rejected]
    for item, dataset in zip(rejected, objects, strict=True):
        if item.kind in (Kind.SEG, Kind.SUMMARY):  # highdicom refers to what has rows as an IMAGE
            dataset.Rows = dataset.Columns = 1
    arguments = new_instance(result, Kind.REJECTION)
    content = hd.ko.KeyObjectSelection(codes.DCM.RejectedForPatientSafetyReasons, objects)
    note = hd.ko.KeyObjectSelectionDocument(objects, content, **arguments)
    stamp(note, result, source)
    return note
