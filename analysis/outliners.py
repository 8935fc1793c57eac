"""Where a scan's outlines come from. `supplied` holds the other source, the operator's masks."""

from dataclasses import dataclass
from typing import Protocol

from pydicom import Dataset

from analysis.errors import Declined
from analysis.findings import Origin
from analysis.quality.contrast import ENHANCED_ABOVE_HU, PLAINLY_ENHANCED_ABOVE_HU, judge_contrast
from analysis.regions.derive import Outlines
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
    engine: Engine

    @property
    def origin(self) -> Origin:
        return self.engine.weights.origin

    def check_applies(self, header: Dataset) -> None:
        """The networks take any series."""

    def outline(self, image: Volume) -> Outlines:
        return segment(self.engine, image, self._survey(image, PLAINLY_ENHANCED_ABOVE_HU)).outlines

    def glance(self, image: Volume) -> None:
        self._survey(image, ENHANCED_ABOVE_HU)

    def _survey(self, image: Volume, most_hu: float) -> Survey:
        rough = survey(self.engine, image)
        contrast = judge_contrast(rough.image, rough.outlines, agent_in_header=False)
        if contrast.aorta_hu is not None and contrast.aorta_hu > most_hu:
            raise Declined(f"it is contrast-enhanced (aorta {contrast.aorta_hu:.0f} HU)")
        return rough
