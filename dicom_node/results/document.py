"""The summary picture as an Encapsulated PDF, for archives that file documents apart from images."""

import io

import highdicom as hd
from PIL import Image
from pydicom import Dataset
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian

from dicom_node.results.identity import new_instance, stamp
from dicom_node.results.result import Result
from dicom_node.results.written import Kind

DOTS_PER_INCH = 140  # the summary's width then fits an A4 page on its side


def build_pdf(result: Result, summary: Dataset, source: Dataset) -> Dataset:
    arguments = new_instance(result, Kind.PDF)
    equipment = arguments.pop("contributing_equipment")
    document = hd.SOPClass(
        study_instance_uid=result.study_uid,
        sop_class_uid=EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=ExplicitVRLittleEndian,
        **arguments,
    )
    page = io.BytesIO()
    Image.fromarray(summary.pixel_array).save(
        page, "PDF", resolution=DOTS_PER_INCH, quality=95, subsampling=0
    )
    if equipment:
        document.ContributingEquipmentSequence = equipment
    document.ConversionType, document.BurnedInAnnotation = "WSD", "YES"
    document.AcquisitionDateTime, document.ConceptNameCodeSequence = None, []
    document.DocumentTitle, document.VerificationFlag = document.SeriesDescription, "UNVERIFIED"
    document.MIMETypeOfEncapsulatedDocument, document.EncapsulatedDocument = (
        "application/pdf",
        page.getvalue(),
    )
    stamp(document, result, source)
    return document
