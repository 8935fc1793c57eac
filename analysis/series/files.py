"""Finding DICOM instances in a folder and grouping them into series."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from struct import error as StructError
from zlib import error as ZlibError

from pydicom import Dataset, dcmread, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.multival import MultiValue

from analysis.errors import Declined, SetupError
from analysis.scan_kinds import Modality

# pydicom parses a value when it is first read, and has no common base for what it then raises.
DAMAGE = (
    AttributeError,
    BytesLengthException,
    EOFError,
    IndexError,
    InvalidDicomError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    StructError,
    TypeError,
    ValueError,
    ZlibError,
)
CT_CLASSES = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)
MR_CLASSES = (uid.MRImageStorage, uid.EnhancedMRImageStorage, uid.LegacyConvertedEnhancedMRImageStorage)
IMAGE_CLASSES = CT_CLASSES + MR_CLASSES
CLASSES_OF = {Modality.CT: CT_CLASSES, Modality.MR: MR_CLASSES}
PATIENT_KEYS = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate")


@contextmanager
def declining(reason: str) -> Iterator[None]:
    """Turn pydicom's complaints, which may quote patient data, into a reason of our own."""
    try:
        yield
    except DAMAGE as error:
        raise Declined(reason) from error
    except OSError as error:
        if error.errno is not None:
            raise
        raise Declined(reason) from error


def text(header: Dataset, keyword: str) -> str:
    """A value as text, with backslashes between its parts; empty where it is absent or unreadable."""
    try:
        value = header.get(keyword)
    except DAMAGE:
        return ""
    parts = value if isinstance(value, MultiValue) else [] if value is None else [value]
    return "\\".join(map(str, parts)).strip()


def is_image(header: Dataset) -> bool:
    """Whether it is of a class that can be analysed."""
    return header.get("SOPClassUID") in IMAGE_CLASSES


def is_scan(header: Dataset) -> bool:
    """Whether it is a CT or MR image, and not a report or the like that came with them."""
    return text(header, "Modality") in tuple(Modality)


def patient_key(header: Dataset) -> str:
    """Equal for two headers that name the same patient in the same words."""
    return "\\".join(text(header, keyword).rstrip("^= ").upper() for keyword in PATIENT_KEYS)


@dataclass(frozen=True, eq=False)
class Instance:
    path: Path
    header: Dataset
    frames: tuple[int, ...] | None = None  # from 1, where a series takes only these of a multi-frame image


@dataclass(frozen=True, eq=False)
class Series:
    instances: tuple[Instance, ...]

    @property
    def uid(self) -> str:
        return text(self.header, "SeriesInstanceUID")

    @property
    def header(self) -> Dataset:
        return self.instances[0].header

    @property
    def number(self) -> str:
        """Empty where it is absent or no number, so that it is always safe to log."""
        number = text(self.header, "SeriesNumber")
        return number if number.isdecimal() else ""

    @property
    def words(self) -> str:
        """Its name in a sentence."""
        return f"series {self.number or '?'}"


def read_instance(path: Path) -> Instance | None:
    """None for a file that is no DICOM object of a study, such as a DICOMDIR."""
    if not path.is_file() or path.name.startswith("."):
        return None
    try:
        with declining("not DICOM"):
            header = dcmread(path, stop_before_pixels=True)
    except Declined:
        return None
    return Instance(path, header) if "Rows" in header or text(header, "StudyInstanceUID") else None


def find_series(folder: Path) -> list[Series]:
    """Every series under `folder`. Other files are ignored, and so is a second copy of an instance."""
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder")
    found: dict[str | Path, dict[str | Path, Instance]] = {}
    for instance in filter(None, map(read_instance, sorted(folder.rglob("*")))):
        series, own = (text(instance.header, f"{level}InstanceUID") for level in ("Series", "SOP"))
        # Some anonymisers blank the UIDs; the folder is then all that tells series apart.
        found.setdefault(series or instance.path.parent, {}).setdefault(own or instance.path, instance)
    if not found:
        raise Declined("the folder holds no DICOM images")
    return [Series(tuple(instances.values())) for instances in found.values()]
