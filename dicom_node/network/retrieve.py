"""Finding a study in a PACS by C-FIND, and fetching its CT or MR series by C-GET or C-MOVE."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydicom import Dataset
from pynetdicom import build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import build_context

from analysis.errors import Declined, TryLater
from analysis.series.files import IMAGE_CLASSES, text
from dicom_node.config import Peer, Tls
from dicom_node.intake.source import Receive
from dicom_node.network.entity import LOSSLESS
from dicom_node.network.listener import source_of, store_with
from dicom_node.network.sender import associated

# The Study Root Query/Retrieve information models.
FIND, MOVE, GET = (f"1.2.840.10008.5.1.4.1.2.2.{number}" for number in (1, 2, 3))
# An archive may have to recall an old study from slow storage.
RECALL_SECONDS = 900
# Each "pending" starts that time anew.
LONGEST_REQUEST_SECONDS = 4 * 3600


class NoSeries(Declined):
    """The study is in the PACS, but has nothing of the modality that was asked for."""


@dataclass(frozen=True)
class Session:
    association: Association
    own_title: str

    def find_study(self, keyword: str, value: str) -> str:
        """The UID of the one study whose `keyword` is `value`."""
        if re.search(r"[*?\\]", value):
            raise Declined("an accession number with *, ? or \\ would match other studies")
        query = {"StudyInstanceUID": "", keyword: value}
        # A PACS may ignore a key that it does not index, so each match is checked.
        matches = (m for m in self._find("STUDY", **query) if text(m, keyword).casefold() == value.casefold())
        uids = {text(match, "StudyInstanceUID") for match in matches}
        if len(uids) != 1:
            raise Declined(
                f"{len(uids)} studies have this accession number; give the study UID"
                if uids
                else "not in the PACS"
            )
        return uids.pop()

    def find_series(self, study: str, modality: str = "CT") -> list[str]:
        matches = self._find("SERIES", StudyInstanceUID=study, SeriesInstanceUID="", Modality=str(modality))
        uids = [text(m, "SeriesInstanceUID") for m in matches if text(m, "Modality") in (modality, "")]
        if not uids:
            raise NoSeries(f"the study has no {modality} series")
        return list(dict.fromkeys(uids))  # an archive may list a series once for each of its stores

    def fetch(self, model: str, study: str, series: str) -> int:
        """Returns how many images the PACS says that it sent."""
        query = self._query("SERIES", StudyInstanceUID=study, SeriesInstanceUID=series)
        if model == GET:
            responses = self.association.send_c_get(query, GET)
        else:
            responses = self.association.send_c_move(query, self.own_title, MOVE)
        hint = f"; does the PACS know {self.own_title} as a destination?" if model == MOVE else ""
        final, _ = self._finish("C-GET" if model == GET else "C-MOVE", responses, hint)
        return int(final.get("NumberOfCompletedSuboperations") or 0)

    def _find(self, level: str, **keys: str) -> list[Dataset]:
        return self._finish("C-FIND", self.association.send_c_find(self._query(level, **keys), FIND))[1]

    def _finish(
        self, service: str, responses: Iterable[tuple[Dataset, Dataset | None]], hint: str = ""
    ) -> tuple[Dataset, list[Dataset]]:
        """The final status, and the matches. A warning is a failure too: it means that some images did not come."""
        deadline, final = time.monotonic() + LONGEST_REQUEST_SECONDS, Dataset()
        matches: list[Dataset] = []
        for response in responses:
            final = response[0]
            matches += filter(None, response[1:])
            if time.monotonic() > deadline:
                self.association.abort()
                break
        if (status := final.get("Status")) != 0:
            raise TryLater(
                f"the PACS did not finish the {service}"
                + (
                    "; check that it knows cohort.ae_title and lets it query"
                    if status is None
                    else f" (status {status:04X}){hint}"
                )
            )
        return final, matches

    def _query(self, level: str, **keys: str) -> Dataset:
        if not self.association.is_established:
            raise TryLater("the PACS closed the connection")
        query = Dataset()
        if not "".join(keys.values()).isascii():
            query.SpecificCharacterSet = "ISO_IR 192"
        for keyword, value in {"QueryRetrieveLevel": level, **keys}.items():
            setattr(query, keyword, value)
        return query


@contextmanager
def session_with(
    peer: Peer, own_title: str, tls: Tls | None, models: Iterable[str], receive: Receive
) -> Iterator[Session]:
    """`receive` gets the images of a C-GET. Those of a C-MOVE come to a listener."""
    with associated(
        own_title,
        peer,
        [FIND, *models],
        tls,
        contexts=[build_context(name, syntax) for name in IMAGE_CLASSES for syntax in LOSSLESS],
        ext_neg=[build_role(name, scp_role=True) for name in IMAGE_CLASSES],
        evt_handlers=[
            (evt.EVT_C_STORE, lambda e: store_with(receive, source_of(e.assoc), e.encoded_dataset()))
        ],
    ) as association:
        association.dimse_timeout = association.network_timeout = RECALL_SECONDS
        yield Session(association, own_title)
