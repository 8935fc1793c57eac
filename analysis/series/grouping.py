"""Where a study's own grouping of images cannot be taken as it is."""

from analysis.errors import Declined
from analysis.series.files import MR_CLASSES, Instance, Series, is_scan, text
from analysis.series.temporal import split_temporal_positions


def split_acquisitions(series: Series) -> list[Series]:
    """Some scanners put several passes over the same range into one series. Each is judged on its own."""
    if text(series.header, "SOPClassUID") in MR_CLASSES:
        return split_temporal_positions(series)
    passes: dict[str, list[Instance]] = {}
    passes_at: dict[str, set[str]] = {}
    for instance in series.instances:
        number = text(instance.header, "AcquisitionNumber")
        passes.setdefault(number, []).append(instance)
        if position := text(instance.header, "ImagePositionPatient"):
            passes_at.setdefault(position, set()).add(number)
    # A stepping scanner numbers each step, but those do not meet, or meet in a single slice.
    if 4 * sum(len(numbers) > 1 for numbers in passes_at.values()) <= len(passes_at):
        return [series]
    return [Series(tuple(instances)) for instances in passes.values()]


def one_patient(study: list[Series], patient_id: str | None) -> list[Series]:
    """Leave out CT and MR images under any other ID, as after a correction. Without an ID, all must agree."""

    def is_other(instance: Instance, expected: str) -> bool:
        return is_scan(instance.header) and text(instance.header, "PatientID") != expected

    if patient_id is None:
        images = [i for series in study for i in series.instances if is_scan(i.header)]
        if any(is_other(image, text(images[0].header, "PatientID")) for image in images):
            raise Declined("the study's images disagree on who the patient is")
        return study
    kept = (tuple(i for i in series.instances if not is_other(i, patient_id)) for series in study)
    return [Series(instances) for instances in kept if instances]
