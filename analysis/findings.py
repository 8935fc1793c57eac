"""What analysis found in one scan, as plain data for models and reports."""

from collections.abc import Collection
from enum import StrEnum

from analysis.plain import Plain
from analysis.radiomics.settings import Settings
from analysis.regions.names import NINE_REGIONS, REGION_RULE, Region

# Raise this whenever the same scan would give the networks other boxes: trained models are tied to it.
BOX_RULE = 1
SUPPLIED = "supplied"


class Origin(Plain):
    """What drew the outlines: the fingerprint of the weights, or `SUPPLIED` for masks of unknown make."""

    weights: str = SUPPLIED
    test_only: bool = False


class Method(Plain):
    """How features were made. `weights` is None where that is not known, as for an imported model."""

    settings: Settings = Settings(spacing=1.0)
    without_gas: bool = False
    # Whether the region that the paper drew by hand was drawn, or was the automatic stand-in.
    drawn: bool = False
    region_rule: int = REGION_RULE
    box_rule: int = BOX_RULE
    weights: str | None = None


class Acquisition(Plain):
    """What the headers say about the patient and the scan; None is unknown."""

    age: int | None = None
    slice_mm: float
    kvp: float | None = None
    kernel: str | None = None
    sharp_kernel: bool | None = None
    phantom: bool = False


class Enhancement(StrEnum):
    UNENHANCED = "unenhanced"
    DOUBTFUL = "doubtful"
    ENHANCED = "enhanced"


class Contrast(Plain):
    verdict: Enhancement
    evidence: str
    aorta_hu: float | None
    portal_vein_hu: float | None


class Measurement(Plain):
    """A region that was found. `partial` means that the scan's edge cuts it. MR has no `mean_hu`."""

    region: Region
    volume_ml: float
    mean_hu: float | None
    partial: bool = False
    implausible: str | None = None


class Findings(Plain):
    """`contrast` is judged where there should be none. Otherwise `phases` says how each was told and moved."""

    acquisition: Acquisition
    origin: Origin
    contrast: Contrast | None = None
    oral_contrast_ml: float | None = None
    phases: tuple[str, ...] = ()
    sought: tuple[Region, ...] = NINE_REGIONS
    # An automatic region in the place of one that a paper drew by hand.
    stand_in: Region | None = None
    measurements: tuple[Measurement, ...]
    # The regions whose automatic outline a person has changed.
    corrected: tuple[Region, ...] = ()

    def of(self, region: Region) -> Measurement | None:
        return next((found for found in self.measurements if found.region is region), None)

    @property
    def faults(self) -> list[str]:
        """Why no model may score this scan, whichever regions it uses."""
        faults = [found.implausible for found in self.measurements if found.implausible]
        if self.contrast and self.contrast.verdict is not Enhancement.UNENHANCED:
            faults.append(f"the scan may be contrast-enhanced ({self.contrast.evidence})")
        vital = [Region.LIVER] if self.contrast else self.sought
        faults += [f"the {region.words} was not found" for region in vital if self.of(region) is None]
        return faults + self.cuts(vital)

    def cuts(self, regions: Collection[Region]) -> list[str]:
        cut = (found.region for found in self.measurements if found.partial and found.region in regions)
        return [f"the {region.words} is cut off by the edge of the scan" for region in cut]
