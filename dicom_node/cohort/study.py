"""Measuring one study of a cohort, by the node's own pipeline."""

import base64
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from analysis.corrections import Corrections
from analysis.disk import make_folder, write_file
from analysis.errors import Declined, SetupError
from analysis.features import examined_features
from analysis.findings import Findings, Method
from analysis.outliners import Outliner
from analysis.phases.stacked import liver_slices
from analysis.plain import Plain
from analysis.protocol import Protocol
from analysis.regions.perturb import perturbed
from analysis.segmentation.compare import compare_regions
from analysis.series.acquisition import read_date
from analysis.series.files import find_series, text
from analysis.supplied import SuppliedMasks
from analysis.verdicts import Damaged, Examined
from analysis.volume import Volume
from dicom_node import __version__
from dicom_node.config import Config
from dicom_node.pipeline import Order, analyse
from dicom_node.results.views import axial_view, coronal_view, telling_levels
from models.cohort.export import SecondMasks
from models.feature_names import region_of
from models.recipes import RECIPES
from models.scoring import scan_objections

VIEW = (300, 240)


class Repeat(Plain):
    masks: SecondMasks
    features: dict[str, float]
    dice: dict[str, float]


class Measured(Plain):
    """`picture` is a JPEG in base64. `slices` names the file of those that a network may learn from."""

    patient_id: str
    born: str
    accession: str
    study_uid: str
    study_date: str
    sex: str
    findings: Findings
    features: dict[str, float]
    picture: str
    slices: str | None = None
    repeat: Repeat | None = None


class Extracted(Plain):
    """A study may be both measured and excluded, so that its picture shows why."""

    measured: Measured | None = None
    excluded: str | None = None


@dataclass(frozen=True)
class Extraction:
    """With a `method` that is drawn, `corrected` holds the drawn regions. `out` gets the slices, if any."""

    recipe: str
    out: Path
    study_uid: str
    folder: Path
    method: Method
    corrected: Path | None
    perturb: bool

    def key(self, config: Config) -> str:
        """Changes with anything that the outcome depends on."""
        paths = [*sorted(self.folder.rglob("*")), *filter(None, [self.corrected])]
        files = [
            (path.name, (status := path.stat()).st_size, status.st_mtime_ns)
            for path in paths
            if path.is_file()
        ]
        engines = config.segmentation.engine, config.radiomics.engine
        facts = [
            __version__,
            self.recipe,
            self.method,
            self.perturb,
            self.study_uid,
            config.series,
            engines,
            files,
        ]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    @property
    def _protocol(self) -> Protocol:
        return RECIPES[self.recipe].protocol

    def run(self, config: Config, outliner: Outliner) -> Extracted:
        protocol, drawn = self._protocol, self.corrected if self.method.drawn else None
        try:
            analysis = analyse(
                find_series(self.folder),
                config,
                outliner,
                {self.recipe: Order(protocol, {self.method: protocol.features}, drawn=drawn)},
            )
        except Declined as reason:
            return Extracted(excluded=str(reason))
        chosen = analysis.verdicts.get(self.recipe)
        if not isinstance(chosen, Examined):
            return Extracted(
                excluded=chosen.reason if isinstance(chosen, Damaged) else str(analysis.refusals[self.recipe])
            )
        if (weights := chosen.findings.origin.weights) != self.method.weights:
            raise SetupError(f"A worker has the weights {weights}, not {self.method.weights}")
        if self.method.drawn and (lacking := chosen.findings.stand_in):
            return Extracted(excluded=f"no masks hold its {lacking.words}")

        # The node would never score from a cut region, so no model may learn from one.
        cut = {found.region for found in chosen.findings.measurements if found.partial}
        features = {
            name: v
            for name, v in analysis.features[self.recipe][self.method].items()
            if region_of(name) not in cut
        }
        excluded, repeat = "; ".join(scan_objections(chosen.findings)), None
        try:
            repeat = None if excluded else self._repeat(chosen, list(features), config)
        except Declined as reason:
            excluded = f"its corrected masks cannot be used: {reason}"
        day = read_date(chosen.header, "StudyDate")
        measured = Measured(
            patient_id=text(chosen.header, "PatientID"),
            born=text(chosen.header, "PatientBirthDate"),
            accession=text(chosen.header, "AccessionNumber"),
            study_uid=text(chosen.header, "StudyInstanceUID"),
            study_date=f"{day:%Y%m%d}" if day else "",
            sex=text(chosen.header, "PatientSex").upper(),
            findings=chosen.findings,
            features=features,
            picture=_picture(chosen.shown, chosen.regions),
            slices=self._save_slices(chosen) if protocol.slices and not excluded else None,
            repeat=repeat,
        )
        return Extracted(measured=measured, excluded=excluded or None)

    def _save_slices(self, chosen: Examined) -> str:
        name, content = f"slices/{chosen.digest[:32]}.npy", io.BytesIO()
        np.save(content, liver_slices(chosen))
        make_folder((self.out / name).parent)
        write_file(self.out / name, content.getvalue())
        return name

    def _repeat(self, chosen: Examined, names: list[str], config: Config) -> Repeat | None:
        image = chosen.scan.volume
        second = None if self.method.drawn else self.corrected
        if second and chosen.phases:
            drawn = Corrections.supplied(second, chosen.header, image, self._protocol)
            kind, regions = SecondMasks.CORRECTED, image.with_array(drawn.laid_over(chosen.regions.array))
        elif second:
            masks = SuppliedMasks.read(second)
            masks.check_applies(chosen.header)
            kind, regions = SecondMasks.CORRECTED, masks.outline(image).regions
        elif self.perturb:
            kind, regions = SecondMasks.PERTURBED, perturbed(chosen.regions, int(chosen.digest[:8], 16))
        else:
            return None
        return Repeat(
            masks=kind,
            features=examined_features(chosen, regions, names, self.method, config.radiomics.engine),
            # A region that the corrected masks lack was not reviewed.
            dice={row.region: row.dice for row in compare_regions(chosen.regions, regions) if row.second_ml},
        )


def _picture(image: Volume, regions: Volume) -> str:
    views = [coronal_view(image, regions, level, VIEW) for level in telling_levels(regions, 1, 1)]
    views += [axial_view(image, regions, level, VIEW) for level in telling_levels(regions, 0, 3)]
    strip, content = Image.new("RGB", (VIEW[0] * len(views), VIEW[1])), io.BytesIO()
    for place, view in enumerate(views):
        strip.paste(view, (place * VIEW[0], 0))
    strip.save(content, "JPEG", quality=85)
    return base64.b64encode(content.getvalue()).decode()
