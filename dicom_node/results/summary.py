"""The summary picture as a Secondary Capture, which every viewer shows."""

import highdicom as hd
import numpy as np
from pydicom import Dataset

from dicom_node.results.identity import new_instance, stamp
from dicom_node.results.picture import draw_summary
from dicom_node.results.result import Result
from dicom_node.results.source import Source
from dicom_node.results.written import Kind


def build_summary(result: Result, source: Source) -> Dataset:
    summary = hd.sc.SCImage(
        pixel_array=np.asarray(draw_summary(result, source.views)),
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=result.study_uid,
        **new_instance(result, Kind.SUMMARY),
    )
    summary.BodyPartExamined = "ABDOMEN"
    # The picture names no patient, but it holds the analysis date and the series' description.
    summary.BurnedInAnnotation = "YES"
    stamp(summary, result, source.header)
    return summary
