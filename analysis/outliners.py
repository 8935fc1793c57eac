"""Where a scan's outlines come from. `supplied` holds the other source, the operator's masks."""

import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from pydicom import Dataset

from analysis.errors import Declined, SetupError
from analysis.findings import Origin
from analysis.quality.contrast import ENHANCED_ABOVE_HU, PLAINLY_ENHANCED_ABOVE_HU, judge_contrast
from analysis.regions.derive import Outlines
from analysis.scan_kinds import Modality
from analysis.segmentation.engine import Engine
from analysis.segmentation.segment import Survey, segment, survey
from analysis.volume import Volume


class Outliner(Protocol):
    @property
    def origin(self) -> Origin: ...

    def check_applies(self, header: Dataset) -> None:
        """Raises Declined if it cannot outline the series that has this header."""

    def outline(self, image: Volume) -> Outlines:
        """Raises Declined if the image turns out to be no unenhanced abdomen."""

    def glance(self, image: Volume) -> None:
        """The same judgement, cheaply, for a series that is too damaged to outline."""


@dataclass(frozen=True)
class NetworkOutliner:
    """`mr_engine` loads the networks for MR. With `surveys`, each scan gets its rough look only once."""

    engine: Engine
    mr_engine: Callable[[], Engine] | None = None
    surveys: dict[Hashable, Survey] | None = None

    def for_(self, modality: Modality) -> "NetworkOutliner":
        if modality is Modality.CT:
            return self
        if self.mr_engine:
            with suppress(SetupError):  # other studies need not wait for this
                return replace(self, engine=self.mr_engine())
        raise Declined("the node has no usable weights for MR")

    def survey(self, image: Volume) -> Survey:
        if self.surveys is None:
            return survey(self.engine, image)
        key = image.array.shape, image.affine.tobytes(), zlib.crc32(image.array.data)
        if key not in self.surveys:
            found = survey(self.engine, image)
            # Its image is a view, which would keep every scan of the study in memory.
            self.surveys[key] = replace(found, image=found.image.with_array(found.image.array.copy()))
        return self.surveys[key]

    @property
    def origin(self) -> Origin:
        return self.engine.weights.origin

    def check_applies(self, header: Dataset) -> None:
        """The networks take any series."""

    def outline(self, image: Volume) -> Outlines:
        return segment(self.engine, image, self._unenhanced(image, PLAINLY_ENHANCED_ABOVE_HU)).outlines

    def glance(self, image: Volume) -> None:
        self._unenhanced(image, ENHANCED_ABOVE_HU)

    def _unenhanced(self, image: Volume, most_hu: float) -> Survey:
        rough = self.survey(image)
        contrast = judge_contrast(rough.image, rough.outlines, agent_in_header=False)
        if contrast.aorta_hu is not None and contrast.aorta_hu > most_hu:
            raise Declined(f"it is contrast-enhanced (aorta {contrast.aorta_hu:.0f} HU)")
        return rough
