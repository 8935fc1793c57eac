"""Write the config reference: keys, types and defaults from the code, and their meaning from the sample config."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dicom_node.config import Config
from scripts.conformance import table

ROOT = Path(__file__).parents[1]
PAGE, SAMPLE = ROOT / "docs/configuration.md", ROOT / "config/hepanode.toml"
OPENING = """# Configuration

The node reads one TOML file; `hepanode files` writes out [the sample](../config/hepanode.toml). A relative path
starts at the file's folder. An unknown or wrong key stops start-up, and a change needs a restart.
`python -m scripts.configuration` writes this page.
"""
KINDS = {"boolean": "true or false", "integer": "whole number", "number": "number", "string": "text"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}
SCHEMA = Config.model_json_schema()
Schema = dict[str, Any]


def reference() -> str:
    meanings, page = dict(_comments()), OPENING
    for section, schema in _sections("", SCHEMA, meanings):
        rows = [
            (
                f"`{key}`",
                _kind(own),
                _default(own, key in schema.get("required", ())),
                meanings.get((section, key), ""),
            )
            for key, own in schema["properties"].items()
            if (_joined(section, key), "") not in meanings
        ]
        heading = f"## {section}\n\n{meanings[section, '']}".strip() if section else "## At the top"
        page += f"\n{heading}\n\n{table(('Key', 'Value', 'Default', 'Meaning'), rows)}"
    return page


def _comments() -> Iterator[tuple[tuple[str, str], str]]:
    """What stands above each section's header or key, by section and key."""
    section, above = "", list[str]()
    for line in SAMPLE.read_text().splitlines():
        if found := re.match(r"(?:# )?(?:\[+([\w.]+)\]+$|(\w+) = )", line):
            section = found[1] or section
            yield (section, found[2] or ""), " ".join(above)
        above = [*above, line.removeprefix("# ")] if line and not found else []


def _sections(
    name: str, schema: Schema, meanings: dict[tuple[str, str], str]
) -> Iterator[tuple[str, Schema]]:
    yield name, schema
    for key, own in schema["properties"].items():
        if (_joined(name, key), "") in meanings:
            yield from _sections(_joined(name, key), _resolved(own.get("items", own)), meanings)


def _joined(section: str, key: str) -> str:
    return f"{section}.{key}".lstrip(".")


def _resolved(schema: Schema) -> Schema:
    schema = schema.get("anyOf", [schema])[0]  # the other choice is to leave it out
    return dict(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]) if "$ref" in schema else schema


def _kind(schema: Schema) -> str:
    schema = _resolved(schema)
    if "enum" in schema:
        return ", ".join(f'`"{choice}"`' for choice in schema["enum"])
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if "properties" in schema:
        return f"`{{ {', '.join(schema['properties'])} }}`"
    bounds = (f"{sign} {schema[name]:g}" for name, sign in BOUNDS.items() if name in schema)
    return ", ".join([schema.get("format") or KINDS[schema["type"]], *bounds])


def _default(schema: Schema, required: bool) -> str:
    default = schema.get("default")
    return "required" if required else "none" if default is None else f"`{json.dumps(default)}`"


if __name__ == "__main__":
    PAGE.write_text(reference())
