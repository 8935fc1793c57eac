"""What an operator states about one study: its indication, and clinical findings at the time of the scan."""

import json
from collections.abc import Collection, Mapping

from analysis.errors import Declined
from dicom_node.clinical.batch import Batch, Withdrawal
from dicom_node.store.audit import Action
from dicom_node.store.dossiers import standing_result
from dicom_node.store.store import Store
from models.clinical.facts import FACTS, Amount
from models.clinical.observation import Entry, Observation
from models.clinical.reading import read_value

ENTERABLE = {
    name: fact for name, fact in FACTS.items() if not isinstance(fact, Amount) and name != "admission"
}
BY_OPERATOR = "an operator"


def _prefix(job: int) -> str:
    return f"console job {job} "


def entered_findings(store: Store, job: int, patient_id: str) -> dict[str, float]:
    found = (entry.observation for entry in store.observations.under(patient_id))
    return {
        one.name: one.value for one in found if one.ref.startswith(_prefix(job)) and one.value is not None
    }


def enter_findings(
    store: Store, job: int, indicated: Collection[str], findings: Mapping[str, str], actor: str
) -> None:
    """Replaces what was entered for this study before. The report is revised at once, if anything changes."""
    own = standing_result(store, job)
    if own is None or own.result.findings is None:
        raise Declined(f"job {job} has no measurements to score")
    scanned = own.result.scanned
    if findings and not (scanned and own.person.id):
        raise Declined("the study has no date or no patient ID, so no finding can be tied to it")
    try:
        readings = {name: read_value(ENTERABLE[name], text) for name, text in findings.items()}
    except ValueError as problem:
        raise Declined(str(problem)) from problem
    for grade, flag in (("ascites_grade", "ascites"), ("he_grade", "encephalopathy")):
        said = tuple(bool(readings[name].value) for name in (grade, flag) if name in readings)
        if said == (True, False) or (said == (False, True) and flag == "ascites"):
            raise Declined(f"{FACTS[grade].words} and {FACTS[flag].words} contradict each other")
    entries = [
        Entry(
            own.person,
            Observation(**dict(reading), name=name, time=scanned, origin=actor, ref=_prefix(job) + name),
        )
        for name, reading in readings.items()
        if scanned
    ]
    with store.database.transaction():
        store.observations.keep(Batch(entries, withdrawals=[Withdrawal(own.person, _prefix(job))]))
        vouched = json.loads(store.database.run("SELECT indications FROM studies WHERE id = ?", job)[0][0])
        vouched = {recipe: vouched.get(recipe, BY_OPERATOR) for recipe in indicated}
        store.database.run("UPDATE studies SET indications = ? WHERE id = ?", json.dumps(vouched), job)
        store.studies.ask_review(job)
        # The trail outlives an erasure, so it names the findings and not their values.
        detail = f"indication: {', '.join(vouched) or 'none'}; findings: {', '.join(readings) or 'none'}"
        store.audit.record(actor, Action.ENTERED, job, detail)
