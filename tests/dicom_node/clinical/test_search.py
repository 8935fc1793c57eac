from base64 import b64decode
from datetime import date

import httpx
import pytest

from analysis.errors import TryLater
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.search import search_patient
from dicom_node.config import Fhir
from dicom_node.network.fhir import FhirServer
from tests.support.clinical import fhir_resources

CODES, URL = Codes.load(None), "http://127.0.0.1/r4"
PATIENT, *RESOURCES = fhir_resources()


def search(resources, heard=lambda _: None, **login):
    def answer(request):
        heard(request)
        page = {"resourceType": "Bundle", "entry": [{"resource": one} for one in resources]}
        return httpx.Response(200, json={"access_token": "t"} if request.method == "POST" else page)

    with httpx.Client(base_url=URL, transport=httpx.MockTransport(answer)) as client:
        server = FhirServer(Fhir(url=URL, identifier_system="urn:mrn").model_copy(update=login), client)
        return search_patient(server, CODES, "SECRETID77", date(2026, 3, 1))


def outcome(severity, code):
    return {"resourceType": "OperationOutcome", "issue": [{"severity": severity, "code": code}]}


def test_an_incomplete_search_withdraws_nothing():
    assert search([PATIENT, PATIENT, *RESOURCES, outcome("warning", "not-found")]).entries
    for issue in (("warning", "incomplete"), ("error", "processing")):
        with pytest.raises(TryLater, match="incomplete"):
            search([PATIENT, outcome(*issue)])


def test_data_goes_with_an_id_that_nobody_has_any_more_but_not_with_a_merge():
    assert search([]).withdrawals
    assert not search([PATIENT | {"link": [{"type": "replaced-by"}]}]).withdrawals


def test_the_client_secret_is_form_encoded(tmp_path):
    (tmp_path / "secret").write_text("a+b%/=\n")
    requests = []
    search([], requests.append, token_url=URL, client_id="urn:x", client_secret_file=tmp_path / "secret")
    assert b64decode(requests[0].headers["Authorization"].split()[1]) == b"urn%3Ax:a%2Bb%25%2F%3D"
