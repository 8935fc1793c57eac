"""What an operator states about one study: its indications, and clinical findings at the time of the scan."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from analysis.errors import Declined
from dicom_node.clinical.batch import Batch, Withdrawal
from dicom_node.clinical.subject import person_in, scan_time
from dicom_node.store.audit import Action
from dicom_node.store.dossiers import spooled_header, standing_result
from dicom_node.store.observations import entered_for
from dicom_node.store.overview import patient_of
from dicom_node.store.store import Store
from models.clinical.facts import FACTS, Amount
from models.clinical.observation import Entry, Observation, Person
from models.clinical.reading import read_value

ENTERABLE = {
    name: fact for name, fact in FACTS.items() if not isinstance(fact, Amount) and name != "admission"
}
BY_OPERATOR = "an operator"


@dataclass(frozen=True)
class Statement:
    """What has been stated so far. `indications` says who vouches for each recipe."""

    person: Person
    scanned: datetime | None
    indications: dict[str, str]
    findings: dict[str, float]

    @property
    def stamp(self) -> str:
        """Tells a form that was filled in against something else, such as another patient."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def statement_of(store: Store, job: int) -> Statement | None:
    """None while there is nothing to score, or the study's patient has changed since its report."""
    if own := standing_result(store, job):
        person, scanned = own.person, own.result.scanned
        if own.result.failure or person.id != patient_of(store.database, job):
            return None
    elif header := spooled_header(store, job):
        person, scanned = person_in(header), scan_time(header)
    else:
        return None
    found = (entry.observation for entry in store.observations.under(person.id))
    findings = {o.name: o.value for o in found if o.ref.startswith(entered_for(job)) and o.value is not None}
    (indications,) = store.database.run("SELECT indications FROM studies WHERE id = ?", job)[0]
    return Statement(person, scanned, json.loads(indications), findings)


def enter_findings(
    store: Store, job: int, before: str, indicated: Collection[str], findings: Mapping[str, str], actor: str
) -> None:
    """Replaces the statement whose stamp is `before`. The report is revised at once, if anything changes."""
    try:
        readings = {name: read_value(ENTERABLE[name], text) for name, text in findings.items()}
    except ValueError as problem:
        raise Declined(str(problem)) from problem
    for grade, flag in (("ascites_grade", "ascites"), ("he_grade", "encephalopathy")):
        said = tuple(bool(readings[name].value) for name in (grade, flag) if name in readings)
        if said == (True, False) or (said == (False, True) and flag == "ascites"):
            raise Declined(f"{FACTS[grade].words} and {FACTS[flag].words} contradict each other")
    with store.database.transaction():
        old, prefix = statement_of(store, job), entered_for(job)
        if old is None or old.stamp != before:
            raise Declined(
                "nothing was saved, because the study or its findings have changed meanwhile; look again"
            )
        if readings and not (old.scanned and old.person.id):
            raise Declined("the study has no date or no patient ID, so no finding can be tied to it")
        entries = [
            Entry(
                old.person,
                Observation(**dict(reading), name=name, time=old.scanned, origin=actor, ref=prefix + name),
            )
            for name, reading in readings.items()
            if old.scanned
        ]
        store.observations.keep(Batch(entries, withdrawals=[Withdrawal(old.person, prefix)]))
        vouched = {recipe: old.indications.get(recipe, BY_OPERATOR) for recipe in indicated}
        store.database.run("UPDATE studies SET indications = ? WHERE id = ?", json.dumps(vouched), job)
        store.studies.ask_review(job)
        # The trail outlives an erasure, so it names the findings and not their values.
        detail = f"indication: {', '.join(vouched) or 'none'}; findings: {', '.join(readings) or 'none'}"
        store.audit.record(actor, Action.ENTERED, job, detail)
