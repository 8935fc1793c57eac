"""What goes into the analysis of one study and what comes out. Both cross to the worker process."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from dicom_node.clinical.dossier import Dossier
from dicom_node.clock import local_time
from dicom_node.config import Config
from dicom_node.results.result import Result, SeriesNote
from dicom_node.results.written import Written
from models.bundle import Bundle

if TYPE_CHECKING:
    from analysis.outliners import Outliner


@dataclass(frozen=True)
class Request:
    """`indications` maps a recipe to who confirmed that the patient is one that it is for.

    `afresh` analyses even unchanged images. `purged` says that some of the study's images were deleted.
    `kept` is the folder of the node's previous result, and `to_keep` that the node will store this one.
    `standing` are the models that made that result. With `may_wait`, phases that are missing may yet come.
    `drawn` is a file of masks for the regions that a model's paper drew by hand.
    `organs_only` gives up on the further models, so that a fault of theirs cannot cost the organs' result.
    """

    images: Path
    out: Path
    models: tuple[Bundle, ...]
    indications: Mapping[str, str]
    previous: Result | None = None
    patient_id: str | None = None
    afresh: bool = False
    purged: bool = False
    dossier: Dossier = field(default_factory=Dossier)
    kept: Path | None = None
    to_keep: bool = False
    standing: tuple[Bundle, ...] = ()
    may_wait: bool = False
    drawn: Path | None = None
    organs_only: bool = False

    def run(self, config: Config, outliner: "Outliner") -> "Outcome":
        # Imported here, so that the node's own process never loads the image libraries.
        from dicom_node.answer import answer_study

        return answer_study(self, config, outliner, local_time(time.time()))


@dataclass(frozen=True)
class Outcome:
    """With neither a `result` nor a reason in `declined`, the previous result still stands.

    `unapplied` says why corrected outlines were not applied, and `lacks_images` that they need the images back.
    `considered` are the recipes with an examination of their own that need not be tried again.
    """

    series: tuple[SeriesNote, ...] = ()
    result: Result | None = None
    written: tuple[Written, ...] = ()
    declined: str | None = None
    unapplied: str | None = None
    lacks_images: bool = False
    seconds: Mapping[str, float] = field(default_factory=dict)
    considered: tuple[str, ...] | None = None
    awaits_phases: bool = False
