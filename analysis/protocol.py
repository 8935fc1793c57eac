"""What a model needs from a study's images."""

from dataclasses import dataclass
from functools import cached_property

from analysis.radiomics.names import ORIGINAL, WAVELETS, names_for
from analysis.regions.names import NINE_REGIONS, Region
from analysis.scan_kinds import Modality, Phase


@dataclass(frozen=True)
class Protocol:
    """`drawn` is a region that the paper drew by hand, so that the automatic one only stands in for it.

    With `slices`, a network may look at the liver's slices beside the features.
    """

    modality: Modality
    phases: tuple[Phase, ...]
    regions: tuple[Region, ...]
    images: tuple[str, ...]
    shape: bool = True
    drawn: Region | None = None
    slices: bool = False

    @property
    def reference(self) -> Phase:
        """The phase that is outlined. The others are registered to it."""
        return Phase.PORTAL if Phase.PORTAL in self.phases else self.phases[0]

    @cached_property
    def features(self) -> tuple[str, ...]:
        """REGION.NAME, or with several phases REGION.PHASE.NAME. Shape is the same in all, so it stands once."""
        return tuple(
            f"{region}.{f'{phase}.' * (len(self.phases) > 1)}{name}"
            for region in self.regions
            for phase in self.phases
            for name in names_for(self.images, self.shape and phase is self.reference)
        )


# What the node does for every study, with or without a model.
UNENHANCED_ABDOMEN = Protocol(Modality.CT, (Phase.UNENHANCED,), NINE_REGIONS, (ORIGINAL, *WAVELETS))
