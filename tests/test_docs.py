import re
import tomllib
from pathlib import Path

from scripts import configuration
from scripts.conformance import PAGE, with_tables

ROOT = Path(__file__).parents[1]


def test_the_conformance_tables_are_the_codes():
    assert "1.2.840.10008.1.20.1" in PAGE.read_text()
    assert PAGE.read_text() == with_tables(PAGE.read_text()), "run `python scripts/conformance.py`"


def test_the_config_reference_is_the_codes_and_explains_every_key():
    page = configuration.PAGE.read_text()
    assert page == configuration.reference(), "run `python -m scripts.configuration`"
    assert ("| `quiet_seconds` |" in page, "|  |\n" in page) == (True, False)


def test_each_dependency_has_its_licence_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (wanted for extra, wanted in project["optional-dependencies"].items() if extra != "dev")
    names = {re.match(r"[\w-]+", line)[0] for group in (project["dependencies"], *extras) for line in group}
    assert names - set(re.findall(r"[\w-]+", (ROOT / "docs/licences.md").read_text())) == set()


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    page.name,
                    anchor,
                )
