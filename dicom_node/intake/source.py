"""Who is handing images in."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """One association, or one `submit`. `indications` are the recipes that `vouched_by` confirms."""

    name: str
    is_open: Callable[[], bool]
    indications: tuple[str, ...] = ()
    vouched_by: str = "the site's routing rule"


# Takes a DICOM file, and returns once it is safe.
Receive = Callable[[bytes, Source], None]
