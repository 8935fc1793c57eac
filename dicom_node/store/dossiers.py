"""Gathering what the store holds that may bear on one study."""

from pydicom import Dataset

from analysis.series.files import is_image, read_instance, text
from dicom_node.clinical.dossier import Dossier, Prior
from dicom_node.clinical.subject import person_in
from dicom_node.results.written import Kind
from dicom_node.store.observations import ALIASES
from dicom_node.store.overview import patient_of
from dicom_node.store.store import Store
from models.clinical.observation import Entry

MOST_PRIORS = 10


def dossier_for(store: Store, study: int) -> Dossier:
    number, day = store.database.run("SELECT patient_id, study_date FROM studies WHERE id = ?", study)[0]
    earlier = store.database.run(
        f"""{ALIASES} SELECT id FROM studies WHERE patient_id IN (SELECT id FROM aliases) AND id != :study
        AND scanned IS NOT NULL AND +study_date <= :day ORDER BY scanned DESC LIMIT {MOST_PRIORS}""",
        id=number,
        issuer=None,
        study=study,
        day=day,
    )
    entries = store.observations.under(number)
    if own := standing_result(store, study):
        # What retention has removed since the last version was not cancelled, and still holds for this scan.
        entries[:0] = [
            Entry(own.person, value)
            for value in own.result.chart.values
            if not store.observations.holds(value)
        ]
    priors = [prior for (other,) in earlier if (prior := standing_result(store, other))]
    return Dossier(entries, store.observations.merges_of(number), priors)


def spooled_header(store: Store, study: int) -> Dataset | None:
    """That of an image under the study's present patient ID, while the images are kept."""
    number = patient_of(store.database, study)
    headers = (
        one.header for path in store.folder.images(study).glob("*.dcm") if (one := read_instance(path))
    )
    return next((h for h in headers if is_image(h) and text(h, "PatientID") == number), None)


def standing_result(store: Store, study: int) -> Prior | None:
    result = store.results.latest(study)
    report = result and read_instance(store.folder.result(study, result.version) / Kind.SR.file_name)
    return Prior(person_in(report.header), result) if result and report else None
