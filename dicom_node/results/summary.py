"""The summary picture as a Secondary Capture, which every viewer shows."""

import highdicom as hd
import numpy as np
from pydicom import Dataset

from analysis.verdicts import Damaged, Examined
from dicom_node.results.identity import new_instance, stamp
from dicom_node.results.picture import draw_summary
from dicom_node.results.result import Result
from dicom_node.results.written import Kind


def build_summary(result: Result, chosen: Examined | Damaged) -> Dataset:
    summary = hd.sc.SCImage(
        pixel_array=np.asarray(draw_summary(result, chosen if isinstance(chosen, Examined) else None)),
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
    stamp(summary, result, chosen.header)
    return summary
