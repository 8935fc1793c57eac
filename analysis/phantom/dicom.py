"""Writing a volume as the CT or MR series that a scanner would send."""

from datetime import datetime
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, MRImageStorage, generate_uid
from pydicom.valuerep import DSfloat

from analysis.scan_kinds import Modality
from analysis.series.acquisition import PHANTOM_MODEL_NAME
from analysis.series.pixels import AIR_HU
from analysis.volume import Array, Volume

OWN_ATTRIBUTES: dict[Modality, dict[str, object]] = {
    Modality.CT: {
        "SOPClassUID": CTImageStorage,
        "SeriesDescription": "Abdomen",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "KVP": 120,
        "ConvolutionKernel": "STANDARD",
        "RescaleIntercept": AIR_HU,
        "RescaleSlope": 1,
        "WindowCenter": 40,
        "WindowWidth": 400,
    },
    Modality.MR: {
        "SOPClassUID": MRImageStorage,
        "SeriesDescription": "Liver T1 3D",
        "ImageType": ["ORIGINAL", "PRIMARY", "OTHER"],
        "ScanningSequence": "GR",
        "SequenceVariant": "SP",
        "ScanOptions": "FS",
        "MRAcquisitionType": "3D",
        "RepetitionTime": 4,
        "EchoTime": 1.8,
        "EchoTrainLength": 1,
        "FlipAngle": 12,
        "MagneticFieldStrength": 1.5,
    },
}


def as_dicom(
    image: Volume, when: datetime, modality: str = Modality.CT, **attributes: object
) -> list[Dataset]:
    """One dataset for each slice, in a new study unless `attributes`, by DICOM keyword, say otherwise."""
    modality = Modality(modality)
    rows, columns = (image.affine[:3, axis] / image.spacing[axis] for axis in (1, 2))
    shared = {
        "PatientName": "PHANTOM^ABDOMEN",
        "PatientID": "PHANTOM",
        "PatientBirthDate": "",
        "PatientSex": "O",
        "PatientAge": "060Y",
        "PatientPosition": "HFS",
        "StudyInstanceUID": generate_uid(None),
        "StudyDate": f"{when:%Y%m%d}",
        "StudyTime": f"{when:%H%M%S}",
        "StudyID": "1",
        "StudyDescription": "Generated phantom",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "SeriesInstanceUID": generate_uid(None),
        "SeriesNumber": 2,
        "AcquisitionNumber": 1,
        "Modality": modality.value,
        "BodyPartExamined": "ABDOMEN",
        "Manufacturer": "Hepanode",
        "ManufacturerModelName": PHANTOM_MODEL_NAME,
        "FrameOfReferenceUID": generate_uid(None),
        "PositionReferenceIndicator": "",
        "ImageOrientationPatient": _decimals(np.concatenate([columns, rows])),
        "PixelSpacing": _decimals(image.spacing[1:]),
        "SliceThickness": round(abs(float(image.affine[:3, 0] @ np.cross(rows, columns))), 4),
        **OWN_ATTRIBUTES[modality],
    } | attributes
    slices = []
    for index, plane in enumerate(image.array):
        dataset = Dataset()
        dataset.update(shared)  # type: ignore[arg-type]
        dataset.InstanceNumber = index + 1
        dataset.ImagePositionPatient = _decimals((image.affine @ [index, 0, 0, 1])[:3])
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        stored = _stored(plane, modality)
        dataset.set_pixel_data(stored, "MONOCHROME2", 16, generate_instance_uid=False)
        dataset.SOPInstanceUID = generate_uid(None)
        slices.append(dataset)
    return slices


def save_series(slices: list[Dataset], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:04d}.dcm" for number in range(1, len(slices) + 1)]
    for dataset, path in zip(slices, paths, strict=True):
        dataset.save_as(path, enforce_file_format=True)
    return paths


def _stored(plane: Array, modality: Modality) -> Array:
    whole = (
        np.maximum(plane, AIR_HU) - AIR_HU if modality is Modality.CT else np.rint(plane).clip(0, 2**16 - 1)
    )
    return np.asarray(whole.astype(np.uint16))


def _decimals(values: Array) -> list[DSfloat]:
    return [DSfloat(round(float(value), 8) + 0.0, auto_format=True) for value in values]
