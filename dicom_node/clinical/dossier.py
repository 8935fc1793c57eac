"""All that may bear on a study beside its images. None of it is known yet to be the same patient's."""

from collections.abc import Sequence
from dataclasses import dataclass

from dicom_node.results.result import Result
from models.clinical.observation import Entry, Merge, Person


@dataclass(frozen=True)
class Prior:
    person: Person
    result: Result


@dataclass(frozen=True)
class Dossier:
    """`entries` are in order of arrival, and `priors` from the latest scan back.

    In a sheet that is `named_by_operator` for this very study, an ID without an issuer is the images' issuer's.
    """

    entries: Sequence[Entry] = ()
    merges: Sequence[Merge] = ()
    priors: Sequence[Prior] = ()
    named_by_operator: bool = False
