"""Write the tables of the DICOM conformance statement from the code."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydicom.uid import UID

from analysis.series.files import IMAGE_CLASSES
from dicom_node.config import Limits
from dicom_node.network.commitment import COMMITMENT
from dicom_node.network.entity import LARGEST_PDU_BYTES, LOSSLESS, UNCOMPRESSED, VERIFICATION
from dicom_node.network.retrieve import FIND, GET, MOVE
from dicom_node.network.statuses import Rejection, Status
from dicom_node.results import codes
from dicom_node.results.written import Kind
from models.recipes import RECIPES

PAGE = Path(__file__).parents[1] / "docs/conformance.md"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def named(uid: str, *more: str) -> tuple[str, ...]:
    return UID(uid).name, uid, *more


def tables() -> dict[str, str]:
    classes = [named(VERIFICATION, "SCP, SCU"), *(named(uid, "SCP; analysed") for uid in IMAGE_CLASSES)]
    classes += [
        (
            "Every other storage class",
            "",
            "SCP; kept, and a [corrected SEG](results.md#corrected-outlines) is applied",
        )
    ]
    classes += [
        named(uid, "SCU") for uid in (*(kind.sop_class for kind in Kind), COMMITMENT, FIND, GET, MOVE)
    ]
    private = [
        code
        for code in (*vars(codes).values(), *codes.SCORE_CODES.values())
        if getattr(code, "scheme_designator", "") == codes.PRIVATE_SCHEME
    ]
    risks = [codes.recipe_code(name, f"The answer of the `{name}` model") for name in RECIPES]
    limits = Limits()
    return {
        "classes": table(("SOP class", "UID", "Role"), classes),
        "syntaxes": table(
            ("Transfer syntax", "UID", "Use"),
            (
                named(uid, "images in, results out" if uid in UNCOMPRESSED else "images in")
                for uid in LOSSLESS
            ),
        ),
        "statuses": table(
            ("Answer", "Value"),
            [(f"C-STORE: {status.name.lower().replace('_', ' ')}", f"{status:04X}") for status in Status]
            + [(f"Rejection: {why.name.lower().replace('_', ' ')}", why.value) for why in Rejection],
        ),
        "limits": table(
            ("Limit", "Default"),
            [("PDU, bytes", LARGEST_PDU_BYTES), *((f"`limits.{name}`", value) for name, value in limits)],
        ),
        "codes": table(
            ("Scheme", "Value", "Meaning"),
            (
                (code.scheme_designator, code.value, code.meaning)
                for code in {
                    code.value: code for code in (*codes.REGION_CODES.values(), *private, *risks)
                }.values()
            ),
        ),
    }


def with_tables(page: str) -> str:
    current = tables()
    return re.sub(r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: m[1] + current[m[2]] + m[3], page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text()))
