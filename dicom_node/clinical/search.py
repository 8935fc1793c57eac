"""Asking a FHIR server for all that matters about one patient."""

import re
from datetime import date, datetime, time, timedelta

from analysis.errors import Declined, TryLater
from dicom_node.clinical.batch import Batch, Withdrawal
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.resources import ORIGIN, Json, observations_in, person_of
from dicom_node.network.fhir import FhirServer
from models.clinical.facts import FACTS, LASTING
from models.clinical.observation import Entry, Person

# Servers differ in the time zone of a search by date.
SLACK = timedelta(days=2)


def search_patient(server: FhirServer, codes: Codes, number: str, since: date) -> Batch:
    """The whole truth from `since` on, so that what the server no longer has is withdrawn. Raises if in doubt."""
    try:
        return _search(server, codes, number, since)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:  # it may quote the data
        raise TryLater(f"the FHIR server's answer is not valid FHIR R4 ({type(error).__name__})") from error


def _search(server: FhirServer, codes: Codes, number: str, since: date) -> Batch:
    system = server.settings.identifier_system
    # A server may ignore a parameter that it does not know, so each answer is checked.
    holders = {
        patient["id"]: patient
        for patient in server.search("Patient", identifier=f"{_escaped(system)}|{_escaped(number)}")
        if any((i.get("system"), i.get("value")) == (system, number) for i in patient.get("identifier", []))
    }
    patients = [
        patient
        for patient in holders.values()
        if not any(link.get("type") == "replaced-by" for link in patient.get("link", []))
    ]
    the_rest = [Withdrawal(Person(number), f"{ORIGIN} ", datetime.combine(since, time.min).timestamp())]
    if len(patients) > 1:
        raise Declined("several patients of the FHIR server have this ID")
    if not patients:  # a record that was merged away stays true; an ID that nobody has any more was a mistake
        return Batch(withdrawals=[] if holders else the_rest)
    person, own = person_of(patients[0], number), patients[0]["id"]

    def by_code(names: list[str] | tuple[str, ...]) -> str:
        return ",".join(map(_escaped, codes.of(names)))

    passing = [name for name in FACTS if name not in LASTING]
    resources = [
        *server.search("Observation", patient=own, code=by_code(passing), date=f"ge{since - SLACK}"),
        *server.search("Observation", patient=own, code=by_code(LASTING)),
        *server.search("Condition", patient=own),
    ]
    entries = [
        Entry(person, one) for one in observations_in((r for r in resources if _is_about(r, own)), codes)
    ]
    return Batch(entries, withdrawals=the_rest)


def _is_about(resource: Json, patient: str) -> bool:
    reference = resource.get("subject", {}).get("reference", "")
    return bool(re.search(rf"(^|/)Patient/{re.escape(patient)}(/_history/[^/]+)?$", reference))


def _escaped(text: str) -> str:
    """In a search, a bare comma would mean "or"."""
    return re.sub(r"([\\$,|])", r"\\\1", text)
