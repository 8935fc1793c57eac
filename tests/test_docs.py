import re
from pathlib import Path

from scripts.conformance import PAGE, with_tables

ROOT = Path(__file__).parents[1]


def test_the_conformance_tables_are_the_codes():
    assert "1.2.840.10008.1.20.1" in PAGE.read_text()
    assert PAGE.read_text() == with_tables(PAGE.read_text()), "run `python scripts/conformance.py`"


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    page.name,
                    anchor,
                )
