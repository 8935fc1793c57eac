"""Phantom studies with contrast."""

from functools import cache

from pydicom.uid import generate_uid

from analysis.phantom.dicom import as_dicom
from analysis.phantom.mr import make_mr_phantom
from analysis.phantom.scan import make_phantom
from analysis.scan_kinds import Modality, Phase
from tests.support.scans import WHEN

CLOCK = dict(zip(Phase, ("093000", "093130", "093210", "093500"), strict=True))


@cache
def _image(modality, phase, seed, severity, moved):
    shift = (moved, 0, -moved / 2) if phase is not Phase.PORTAL else (0, 0, 0)
    more = {} if modality is Modality.MR else {"inflammation": severity}
    make = make_mr_phantom if modality is Modality.MR else make_phantom
    return make(seed, severity, phase=phase, shift=shift, spacing=(5.0, 3.0, 3.0), **more).image


def phased_study(phases, modality=Modality.CT, seed=1, severity=0.5, moved=0, **attributes):
    """Each phase's slices, with no word of the phase in their headers. The portal phase stays in place."""
    shared = {"StudyInstanceUID": generate_uid(None), "SeriesDescription": ""} | attributes
    return {
        phase: as_dicom(
            _image(modality, phase, seed, severity, moved),
            WHEN,
            modality,
            SeriesNumber=list(Phase).index(phase) + 2,
            AcquisitionTime=CLOCK[phase],
            **shared,
        )
        for phase in phases
    }


def flat(study, *phases):
    return [one for phase in phases or study for one in study[phase]]
