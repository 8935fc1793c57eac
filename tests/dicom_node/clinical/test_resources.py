import pytest

from dicom_node.clinical.codes import Codes
from dicom_node.clinical.resources import observations_in

CODES = Codes.load(None)
RESOLVED = {"clinicalStatus": {"coding": [{"code": "resolved"}]}}


def condition(code, status="confirmed", day="2026-03-03", **more):
    parts = {"code": {"coding": [{"code": code}]}, "verificationStatus": {"coding": [{"code": status}]}}
    return {"resourceType": "Condition", "id": code + status, "recordedDate": day} | parts | more


@pytest.mark.parametrize(
    ("conditions", "said"),
    [
        ([condition("I85.0")], [("2026-03-03", 1)]),
        ([condition("I85.0", onsetDateTime="2019")], []),
        ([condition("I85.0", onsetString="years ago")], []),
        ([condition("I85.0", **RESOLVED)], []),
        ([condition("I85.0", modifierExtension=[{"url": "urn:negated"}])], []),
        ([condition("I85.0", verificationStatus={"text": "suspected"})], []),
        ([condition("K76.82", onsetDateTime="2019-02", **RESOLVED)], [("2019-02-28", 1)]),
        ([condition("K74.6", **RESOLVED), condition("R18", "provisional")], []),
        ([condition("K70.31", "refuted"), condition("C22.0", "refuted")], []),
        ([condition("K65.0", day="2026-03-01"), condition("K65.2", "refuted")], [("2026-03-01", 1)]),
        (
            [condition("K65.0", day="2025-03-01"), condition("K65.2", "refuted")],
            [("2025-03-01", 1), ("2026-03-03", 0)],
        ),
    ],
)
def test_what_conditions_say(conditions, said):
    assert [
        (one.when, one.value) for one in observations_in(conditions, CODES) if one.value is not None
    ] == said
