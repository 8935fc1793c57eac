"""The smallest thing that can stand in for a laboratory and an admissions system: it sends two HL7 messages."""

from datetime import datetime

from hl7.client import MLLPClient

from analysis.errors import TryLater
from dicom_node.demo.pacs import LOOPBACK

PATIENT = {"PatientID": "PHANTOM", "PatientSex": "F"}
# Made up, like the scan: code, name, value, unit and range.
RESULTS = (
    ("1975-2", "Bilirubin", 205, "umol/L", ""),
    ("6301-6", "INR", 2.2, "", ""),
    ("2160-0", "Creatinine", 2.8, "mg/dL", ""),
    ("2951-2", "Sodium", 128, "mmol/L", ""),
    ("1751-7", "Albumin", 20, "g/L", ""),
    ("1920-8", "AST", 80, "U/L", "10-40"),
    ("1742-6", "ALT", 40, "U/L", ""),
    ("777-3", "Platelets", 90, "10*9/L", ""),
)
FINDINGS = {
    "peritonitis": "N",
    "variceal_bleeding": "N",
    "encephalopathy": "N",
    "dialysis": "N",
    "ascites_grade": "2",
}


def clinical_messages(patient_id: str, when: datetime) -> list[str]:
    """An ORU with the results, and an ADT with the findings, cirrhosis and ascites."""
    time = f"{when:%Y%m%d%H%M%S}"
    patient = f"PID|1||{patient_id}||PHANTOM^ABDOMEN|||{PATIENT['PatientSex']}"
    results = [
        f"OBX|{n}|NM|{code}^{name}^LN||{value}|{unit}|{normal}||||F"
        for n, (code, name, value, unit, normal) in enumerate(RESULTS, 1)
    ]
    findings = [
        f"OBX|{n}|ST|{name}^^L||{value}||||||F" for n, (name, value) in enumerate(FINDINGS.items(), 1)
    ]
    messages = {
        ("LAB", "ORU^R01"): [patient, f"OBR|1||1|LIVER|||{time}", *results],
        ("WARD", "ADT^A08"): [
            f"EVN||{time}",
            patient,
            "PV1|1|I",
            *findings,
            "DG1|1||K74.6^^I10",
            "DG1|2||R18^^I10",
        ],
    }
    return [
        "\r".join([f"MSH|^~\\&|{sender}||HEPANODE||{time}||{kind}|{sender}1|P|2.5", *segments])
        for (sender, kind), segments in messages.items()
    ]


def send_messages(port: int, messages: list[str]) -> None:
    with MLLPClient(LOOPBACK, port) as client:
        if not all(b"MSA|AA" in client.send_message(message) for message in messages):
            raise TryLater("the node did not take an HL7 message; its log says why")
