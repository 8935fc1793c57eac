"""The summary picture as an Encapsulated PDF, for archives that file documents apart from images."""

import io

import highdicom as hd
from PIL import Image, ImageDraw
from pydicom import Dataset
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian

from analysis.series.acquisition import read_date
from analysis.series.files import text
from dicom_node.results.identity import new_instance, stamp
from dicom_node.results.pen import BLACK, Pen
from dicom_node.results.picture import MARGIN
from dicom_node.results.result import Result
from dicom_node.results.written import Kind

DOTS_PER_INCH = 140  # the summary's width then fits an A4 page on its side
TALLEST_HEAD = 600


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
    picture = _headed(Image.fromarray(summary.pixel_array), whose(summary))
    picture.save(page, "PDF", resolution=DOTS_PER_INCH, quality=95, subsampling=0)
    origin = Dataset()
    origin.ReferencedSOPClassUID, origin.ReferencedSOPInstanceUID = (
        summary.SOPClassUID,
        summary.SOPInstanceUID,
    )
    document.SourceInstanceSequence = [origin]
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


def whose(header: Dataset) -> tuple[str, str]:
    """The patient and the study in a line each: a printed page has no viewer around it to name them."""

    def known(facts: dict[str, object]) -> list[str]:
        return [f"{label} {value}" for label, value in facts.items() if value]

    # The font has no ideographs, so a name that is also written in letters is given in those.
    written = next(filter(None, text(header, "PatientName").split("=")), "")
    family, _, rest = written.partition("^")
    name = ", ".join(filter(None, (family, " ".join(rest.replace("^", " ").split()))))
    patient = known({"ID": text(header, "PatientID"), "born": read_date(header, "PatientBirthDate")})
    study = known(
        {"of": read_date(header, "StudyDate"), "with accession number": text(header, "AccessionNumber")}
    )
    return "; ".join([name or "No name", *patient]), " ".join(["Study", *study]) if study else ""


def _headed(summary: Image.Image, lines: tuple[str, str]) -> Image.Image:
    page = Image.new("RGB", (summary.width, TALLEST_HEAD + summary.height), "white")
    pen = Pen(ImageDraw.Draw(page), MARGIN, summary.width - MARGIN, MARGIN)
    pen.write(lines[0], 28, BLACK, bold=True)
    pen.write(lines[1], 24, BLACK, after=MARGIN // 2)
    page.paste(summary, (0, pen.y))
    return page.crop((0, 0, summary.width, pen.y + summary.height))
