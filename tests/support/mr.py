"""MR phantoms and series."""

from functools import cache

import numpy as np
from pydicom import Dataset
from pydicom.uid import EnhancedMRImageStorage

from analysis.phantom.dicom import as_dicom
from analysis.phantom.mr import make_mr_phantom
from analysis.scan_kinds import Modality, Phase
from analysis.volume import Volume
from tests.support.scans import WHEN, as_enhanced


@cache
def mr_phantom(phase=Phase.UNENHANCED):
    """Coarse, so that tests stay quick."""
    return make_mr_phantom(1, 0.5, phase=phase, spacing=(5.0, 3.0, 3.0))


def mr_slices(image=None, *, signal=100, **attributes):
    plain = Volume.axial(np.full((7, 4, 4), signal, np.float32), (5, 1, 1))
    return as_dicom(plain if image is None else image, WHEN, Modality.MR, **attributes)


def item(**attributes):
    one = Dataset()
    one.update(attributes)
    return [one]


def as_enhanced_mr(slices, contrast="T1"):
    for one in slices:
        one.RescaleSlope, one.RescaleIntercept = 1, 0
    image = as_enhanced(slices)
    image.SOPClassUID, image.EchoPulseSequence = EnhancedMRImageStorage, "GRADIENT"
    for one, groups in zip(slices, image.PerFrameFunctionalGroupsSequence, strict=True):
        groups.MRImageFrameTypeSequence = item(
            FrameType=one.ImageType, AcquisitionContrast=contrast, ComplexImageComponent="MAGNITUDE"
        )
        groups.MREchoSequence = item(EffectiveEchoTime=float(one.EchoTime))
        groups.FrameContentSequence = item(TemporalPositionIndex=one.get("TemporalPositionIdentifier", 1))
    for keyword in ("ScanningSequence", "EchoTime", "TemporalPositionIdentifier"):
        image.pop(keyword, None)
    return image
