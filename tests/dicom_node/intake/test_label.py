from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset, uid

from analysis.errors import Declined
from analysis.volume import Volume
from dicom_node.intake.label import read_label
from tests.support.scans import slices_of

SYNTAXES = [*uid.UncompressedTransferSyntaxes]


def encoded(syntax, **attributes):
    (image,) = slices_of(Volume.axial(np.ones((1, 4, 4), np.int16), (5, 1, 1)), **attributes)
    image.file_meta.TransferSyntaxUID, image.ReferencedImageSequence = syntax, [Dataset()]
    image["ReferencedImageSequence"].is_undefined_length = True
    del image.PixelData
    image.save_as(file := BytesIO(), enforce_file_format=True)
    return image, file.getvalue()


@given(
    st.sampled_from(SYNTAXES),
    st.sampled_from(
        [("ISO_IR 100", "MÜ1"), ("ISO_IR 192", "患者7"), ("ISO_IR 144", "Ж"), ("ISO_IR 100", "")]
    ),
    st.sampled_from(["CT", "SR"]),
)
def test_each_image_has_its_own_label_in_any_encoding(syntax, patient, modality):
    same = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.34", "Modality": modality}
    image, content = encoded(syntax, SpecificCharacterSet=patient[0], PatientID=patient[1], **same)
    label = read_label(content)
    assert (label.sop_uid, label.series_uid, label.is_scan) == (
        image.SOPInstanceUID,
        "1.2.34",
        modality == "CT",
    )
    assert (label.study.uid, label.study.patient_id) == ("1.2.3", patient[1])


def test_a_length_that_looks_like_a_letter_takes_the_short_way_too(monkeypatch):
    image, _ = encoded(uid.ImplicitVRLittleEndian, ImageType=["ORIGINAL"] * 7 + ["ABC"])
    image.pop("SpecificCharacterSet", None)
    image.save_as(file := BytesIO(), enforce_file_format=True)
    assert b"\x08\0\x08\0B\0" in file.getvalue()
    monkeypatch.delattr("dicom_node.intake.label.dcmread")
    assert read_label(file.getvalue()).sop_uid == image.SOPInstanceUID


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(SYNTAXES), st.integers(0, 900), st.binary(max_size=8))
def test_damage_is_never_a_bug(syntax, at, noise):
    content = encoded(syntax)[1]
    try:
        label = read_label(content[:at] + noise + content[at + 4 :])
    except Declined:
        return
    assert all(isinstance(value, str) for value in (label.sop_uid, label.series_uid, label.study.uid))
