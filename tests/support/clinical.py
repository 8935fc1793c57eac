"""One patient's clinical data, in each form that a hospital may have it."""

import json
import socket
import threading
from dataclasses import dataclass, field
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from models.clinical.baseline import Baseline, values_at
from models.clinical.observation import Observation
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.recipes.he import HE
from tests.support.scans import MODEL, WHEN

# The headers hold WHEN's digits, which the node reads in its own time zone.
SCANNED = WHEN.replace(tzinfo=None).astimezone()
WOMAN = {"PatientID": "SECRETID77", "PatientBirthDate": "19660101", "PatientSex": "F"}
FLAG_TERMS = tuple(Term(feature=flag, mean=0.5, scale=1, coefficient=n) for n, flag in enumerate(HE.flags, 1))
FULL_MODEL = MODEL.model_copy(
    update={
        "criteria": HE.criteria,
        "integrated": Predictor(intercept=1, terms=MODEL.radiomics.terms + FLAG_TERMS),
    }
)
# Name: LOINC code, then value and unit in each system.
LABS = {
    "bilirubin": ("1975-2", (12, "mg/dL"), (205.2, "µmol/L")),
    "inr": ("6301-6", (2.2, ""), (2.2, "")),
    "creatinine": ("2160-0", (2.8, "mg/dL"), (247.52, "umol/L")),
    "sodium": ("2951-2", (128, "mEq/L"), (128, "mmol/L")),
    "albumin": ("1751-7", (2, "g/dL"), (20, "g/L")),
    "ast": ("1920-8", (90, "U/L"), (1.5, "µkat/L")),
    "alt": ("1742-6", (30, "U/L"), (0.5, "ukat/L")),
    "platelets": ("777-3", (90, "10*3/uL"), (90, "10^9/L")),
}
EXAMPLE = {name: lab[1][0] for name, lab in LABS.items()} | {"ast": 80, "alt": 40, "ast_upper_limit": 40}


def observed(name, value, days=-0.5, **more):
    time = SCANNED + timedelta(days=days)
    return Observation(name=name, value=value, time=time, origin="test", ref=f"{name} {days}", **more)


def baseline(*observations, age=60, sex="F", **values):
    listed = [*observations, *(observed(name, value) for name, value in values.items())]
    return Baseline(SCANNED, age, sex, values_at(SCANNED, listed, {}))


def message(kind, *segments, pid="SECRETID77^^^^MR||Secretname||19660101|F", sent="20260304120000", tail=""):
    return "\r".join(
        [f"MSH|^~\\&|LAB||NODE||{sent}||{kind}|42|P|2.5{tail}", f"PID|1||{pid}", *segments]
    ).encode()


def obx(code, value, unit="", status="F", kind="NM", normal=""):
    return f"OBX|1|{kind}|{code}||{value}|{unit}|{normal}||||{status}"


def oru(*results, order="7", taken="202603040700", **more):
    return message("ORU^R01", f"OBR|1||{order}|PANEL|||{taken}", *results, **more)


def labs_oru(system=1, **more):
    return oru(*(obx(f"{lab[0]}^{name}^LN", *lab[system]) for name, lab in LABS.items()), **more)


def flags_adt(**more):
    """Cirrhosis and ascites, but no peritonitis and no bleeding."""
    return message(
        "ADT^A08",
        "EVN||202603040700",
        obx("peritonitis^^L", "N^No^HL70136", kind="CE"),
        obx("17709002^Bleeding varices^SCT", "373067005^^SCT", kind="CWE"),
        "DG1|1||K70.31^^I10",
        **more,
    )


def exchange(port, *blocks, tls=None):
    """The MSA segment that answers each message, from a client that shares no code with the node."""
    answers = []
    with socket.create_connection(("127.0.0.1", port), timeout=20) as plain:
        wire = tls.wrap_socket(plain, server_hostname="127.0.0.1") if tls else plain
        for block in blocks:
            wire.sendall(b"\x0b" + block + b"\x1c\r")
            reply = b""
            while not reply.endswith(b"\x1c\r"):
                if not (piece := wire.recv(4096)):
                    raise ConnectionResetError
                reply += piece
            answers.append(reply.decode().split("\r")[1])
    return answers


def fhir_resources(system=1):
    def about(kind, number, code, **more):
        coding = {"coding": [dict(zip(("system", "code"), code, strict=True))]}
        return {
            "resourceType": kind,
            "id": number,
            "subject": {"reference": "Patient/p"},
            "code": coding,
        } | more

    def condition(code, status):
        verdict = {"coding": [{"code": status}]}
        return about(
            "Condition",
            code,
            ("http://hl7.org/fhir/sid/icd-10", code),
            verificationStatus=verdict,
            recordedDate=time,
        )

    time = (SCANNED - timedelta(hours=2.5)).isoformat()
    patient = {"resourceType": "Patient", "id": "p", "birthDate": "1966-01-01", "gender": "female"}
    return [
        patient | {"identifier": [{"system": "urn:mrn", "value": "SECRETID77"}]},
        *(
            about("Observation", name, ("http://loinc.org", lab[0]), status="final", effectiveDateTime=time)
            | {"valueQuantity": dict(zip(("value", "unit"), lab[system], strict=True))}
            for name, lab in LABS.items()
        ),
        *(condition(code, "confirmed") for code in ("K74.6", "R18")),
        *(condition(code, "refuted") for code in ("K65.0", "I85.0")),
    ]


@dataclass
class Fhir:
    """A server with three resources to a page, which ignores every search parameter, as servers may."""

    resources: list
    token: str | None = None
    status: int = 200
    next_page_at: str | None = None
    requests: list = field(default_factory=list)

    def __enter__(self):
        fhir = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                fhir.requests.append(self.path)
                allowed = fhir.token is None or self.headers["Authorization"] == f"Bearer {fhir.token}"
                self.answer(fhir.status if allowed else 401, fhir._page(urlsplit(self.path)))

            def do_POST(self):
                form = self.rfile.read(int(self.headers["Content-Length"]))
                known = (
                    self.headers["Authorization"] == "Basic bm9kZTpzZWNyZXQ="
                    and b"client_credentials" in form
                )
                self.answer(200 if known else 401, {"access_token": fhir.token})

            def answer(self, status, content):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(content).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/r4"
        threading.Thread(target=self.server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def _page(self, url):
        kind, start = url.path.rpartition("/")[2], int(dict(parse_qsl(url.query)).get("start", 0))
        found = [resource for resource in self.resources if resource["resourceType"] == kind]
        following = f"{self.next_page_at or self.url}/{kind}?{urlencode({'start': start + 3})}"
        return {
            "resourceType": "Bundle",
            "entry": [{"resource": resource} for resource in found[start : start + 3]],
            "link": [{"relation": "next", "url": following}] * (start + 3 < len(found)),
        }

    @property
    def settings(self):
        return {"url": self.url, "identifier_system": "urn:mrn"}


def sheet_text(system=1):
    rows = [f"SECRETID77,2026-03-04,{name},{lab[system][0]},{lab[system][1]}" for name, lab in LABS.items()]
    flags = {"cirrhosis": "yes", "ascites": "yes", "peritonitis": "no", "variceal_bleeding": "no"}
    rows += [f"SECRETID77,2026-03-04,{name},{value}," for name, value in flags.items()]
    return "\n".join(["patient_id,date,name,value,unit", *rows, ""])
