"""`hepanode demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the demo's PACS keeps its files.")] = Path(
        "hepanode-demo"
    ),
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave the node running, with a login to its console.")
    ] = False,
) -> None:
    """Route a generated CT from a small PACS to the node and back, all on this computer."""
    from dicom_node.demo.tour import run_demo

    run_demo(out, typer.echo, keep=keep)
