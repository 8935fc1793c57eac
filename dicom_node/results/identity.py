"""What files a result under the right patient and study, and says what made it.

highdicom refuses many headers that hospitals really send. So it builds each object for a blank patient,
and `stamp` then writes the real one.
"""

import re
from contextlib import suppress
from copy import deepcopy
from typing import Any

import highdicom as hd
from pydicom import Dataset, Sequence, dcmread
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid
from pydicom.valuerep import PersonName

from analysis.errors import Declined
from analysis.series.acquisition import read_date
from analysis.series.files import declining, text
from dicom_node import __version__
from dicom_node.results import wording
from dicom_node.results.result import ORGANS, Exam, Result, named_uid
from dicom_node.results.written import Kind
from models.recipes import RECIPES

PRODUCT = "Hepanode"
SOFTWARE = f"{PRODUCT} {__version__}"
REQUIRED = (
    "PatientName PatientID PatientBirthDate PatientSex StudyDate StudyTime StudyID AccessionNumber "
    "ReferringPhysicianName"
).split()
OPTIONAL = (
    "IssuerOfPatientID IssuerOfPatientIDQualifiersSequence IssuerOfAccessionNumberSequence StudyDescription "
    "PatientAge PatientSize PatientWeight PatientIdentityRemoved DeidentificationMethod "
    "DeidentificationMethodCodeSequence"
).split()
TEXT_VRS = ("PN", "LO", "SH", "ST", "LT", "UT", "UC")


def new_uid() -> str:
    return generate_uid(None)


def blank_source(result: Result, sop_class: str, sop_uid: str, series_uid: str) -> Dataset:
    """An instance of the study as highdicom wants to see it."""
    source = Dataset()
    source.StudyInstanceUID, source.SeriesInstanceUID = result.study_uid, series_uid
    source.SOPClassUID, source.SOPInstanceUID = sop_class, sop_uid
    for keyword in REQUIRED:
        setattr(source, keyword, None)
    return source


def new_instance(result: Result, kind: Kind, exam: Exam | None = None) -> dict[str, Any]:
    """The arguments that all of highdicom's constructors share. A SEG belongs to an `exam`."""
    uid, word, number = exam.uid if exam else result.uid, kind.word, kind.series_number
    if exam and exam.name != ORGANS:
        word = exam.findings.sought[0].words  # the recipe's name would read as a diagnosis
        number = max(one.series_number for one in Kind) + list(RECIPES).index(exam.name)
    return {
        "series_instance_uid": uid(f"{kind.word} series"),
        "sop_instance_uid": uid(kind.word),
        "series_number": number + 10 * (result.version - 1),
        "instance_number": 1,
        "manufacturer": PRODUCT,
        "manufacturer_model_name": PRODUCT,
        "software_versions": __version__,
        "device_serial_number": "0",
        "series_description": wording.series_description(result, word),
        "contributing_equipment": _algorithms(result) or None,
    }


def stamp(dataset: Dataset, result: Result, source: Dataset) -> None:
    """Give `dataset` the patient and study of `source`, the result's time, and a fitting character set."""
    for keyword in (*REQUIRED, *OPTIONAL):
        with suppress(Declined), declining("unreadable"):
            if keyword in source and (keyword in REQUIRED or not source[keyword].is_empty):
                setattr(dataset, keyword, _decoded(source[keyword].value))
    for keyword in ("PatientBirthDate", "StudyDate"):
        day = read_date(source, keyword)
        setattr(dataset, keyword, day and day.isoformat().replace("-", ""))
    time = text(source, "StudyTime").replace(":", "")
    dataset.StudyTime = time if re.fullmatch(r"(\d\d){1,3}(\.\d{1,6})?", time) else None
    sex = text(source, "PatientSex").upper()
    dataset.PatientSex = sex if sex in ("M", "F", "O") else None
    if "PatientAge" in dataset and not re.fullmatch(r"\d{3}[DWMY]", text(dataset, "PatientAge")):
        del dataset.PatientAge
    if not {"DeidentificationMethod", "DeidentificationMethodCodeSequence"} & set(dataset.dir("Deident")):
        dataset.pop("PatientIdentityRemoved", None)

    for level in ("Series", "Content", "InstanceCreation"):
        setattr(dataset, f"{level}Date", f"{result.created:%Y%m%d}")
        setattr(dataset, f"{level}Time", f"{result.created:%H%M%S}")
    # Latin-1 where it does, since older archives garble UTF-8.
    texts = (str(element.value) for element in dataset.iterall() if element.VR in TEXT_VRS)
    dataset.SpecificCharacterSet = (
        "ISO_IR 192" if any(max(t, default="") > "\xff" for t in texts) else "ISO_IR 100"
    )
    if undecodable := [keyword for keyword in REQUIRED if "\ufffd" in text(dataset, keyword)]:
        # The source's bytes break its own character set, and only those very bytes will match in the PACS.
        raw = dcmread(source.filename, stop_before_pixels=True)
        for keyword in undecodable:
            dataset.add_new(keyword, dataset[keyword].VR, raw.get_item(keyword).value)
        dataset.SpecificCharacterSet = source.get("SpecificCharacterSet")


def _decoded(value: Any) -> Any:
    """A copy that no longer depends on its source's character set."""
    if isinstance(value, PersonName):
        return str(value)
    if not isinstance(value, Sequence):
        return deepcopy(value)
    items = [Dataset() for _ in value]
    for item, original in zip(items, value, strict=True):
        for element in original:
            if element.keyword and element.keyword != "SpecificCharacterSet":
                setattr(item, element.keyword, _decoded(element.value))
    return items


def _algorithms(result: Result) -> list[hd.ContributingEquipment]:
    names = [
        *dict.fromkeys(exam.outlined_by for exam in result.exams),
        *(risk.model.name for risk in result.risks if risk.model),
    ]
    items = []
    for name in names:
        item = hd.ContributingEquipment(
            PRODUCT,
            codes.DCM.ProcessingEquipment,
            manufacturer_model_name=name[:64],
            software_versions=__version__,
        )
        item.DeviceUID = named_uid(name)
        items.append(item)
    return items
