"""Phantom scans, and ways to analyse them quickly."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from pydicom import Dataset, Sequence
from pydicom.uid import EnhancedCTImageStorage
from scipy import ndimage

from analysis.findings import Method
from analysis.outliners import NetworkOutliner
from analysis.phantom.dicom import as_dicom, save_series
from analysis.phantom.scan import make_phantom
from analysis.segmentation.tasks import ORGANS, SCOUT
from analysis.segmentation.weights import Weights
from analysis.series.files import find_series
from analysis.series.scan import read_scan
from analysis.series.stack import build_stack, main_frames
from analysis.volume import Volume
from dicom_node.answer import answer_study
from dicom_node.config import Config, Segmentation
from dicom_node.demo import WEIGHTS
from dicom_node.request import Request
from models.bundle import Bundle
from models.predictors.logistic import Predictor
from models.predictors.terms import Term

WHEN = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)
PATIENT = {"PatientName": "Secretname^Erika", "PatientID": "SECRETID77"}
DEMO_CONFIG = Config(data_dir=Path("unused"), segmentation=Segmentation(weights=WEIGHTS))
MODEL = Bundle(
    recipe="he",
    source="made-up numbers",
    population="test patients",
    test_only=True,
    method=Method(),
    radiomics=Predictor(
        intercept=-1,
        terms=(
            Term(feature="liver.original_firstorder_Mean", mean=55, scale=10, coefficient=-0.4),
            Term(feature="spleen.original_shape_MeshVolume", mean=250000, scale=150000, coefficient=0.6),
            Term(feature="spleen.wavelet-LLH_glcm_JointEntropy", mean=2, scale=1, coefficient=0.3),
        ),
    ),
)


@cache
def phantom(enhancement=0.0):
    """Coarse, so that tests stay quick."""
    return make_phantom(1, 0.5, enhancement=enhancement, spacing=(5.0, 3.0, 3.0))


def slices_of(image=None, **attributes):
    return as_dicom(phantom().image if image is None else image, WHEN, **attributes)


def slab(**attributes):
    """Part of the liver: quick to analyse."""
    return slices_of(phantom().image.crop(np.s_[28:42, 35:98, 20:83]), **PATIENT | attributes)


def saved(slices, folder):
    save_series(slices, folder)
    return folder


def scan_of(folder):
    (series,) = find_series(folder)
    return read_scan(build_stack(main_frames(series)))


def stored_otherwise(volume, flips=(), swap=False):
    """The same patient, stored with array axes reversed and perhaps with rows for columns."""
    array, affine = np.flip(volume.array, flips), volume.affine.copy()
    for axis in flips:
        affine[:, 3] += affine[:, axis] * (array.shape[axis] - 1)
        affine[:, axis] *= -1
    return Volume(array.transpose(0, 2, 1), affine[:, [0, 2, 1, 3]]) if swap else Volume(array, affine)


def tilted(volume, rows_per_slice=1):
    """The same voxels as a tilted gantry stores them: each slice starts whole rows further on."""
    planes = [np.roll(plane, -rows_per_slice * k, axis=0) for k, plane in enumerate(volume.array)]
    affine = volume.affine.copy()
    affine[:, 0] += rows_per_slice * affine[:, 1]
    return Volume(np.stack(planes), affine)


def as_enhanced(slices):
    def group(**macros):
        groups = Dataset()
        for macro, (source, keywords) in macros.items():
            item = Dataset()
            item.update({keyword: source.get(keyword) for keyword in keywords.split()})
            setattr(groups, macro, Sequence([item]))
        return groups

    first, image = slices[0], deepcopy(slices[0])
    image.SOPClassUID = EnhancedCTImageStorage
    image.SharedFunctionalGroupsSequence = [
        group(
            PlaneOrientationSequence=(first, "ImageOrientationPatient"),
            PixelMeasuresSequence=(first, "PixelSpacing SliceThickness"),
        )
    ]
    image.PerFrameFunctionalGroupsSequence = [
        group(
            PlanePositionSequence=(one, "ImagePositionPatient"),
            PixelValueTransformationSequence=(one, "RescaleSlope RescaleIntercept"),
        )
        for one in slices
    ]
    for (
        keyword
    ) in "ImageOrientationPatient ImagePositionPatient PixelSpacing SliceThickness RescaleSlope".split():
        delattr(image, keyword)
    image.set_pixel_data(np.stack([one.pixel_array for one in slices]), "MONOCHROME2", 16)
    return image


@dataclass
class KnownLabels:
    """An engine that looks its answer up, to test what surrounds the networks."""

    labels: Volume
    scout: Volume | None = None

    def __post_init__(self):
        self.weights, self.calls = Weights.open(WEIGHTS), []

    def predict(self, part, image):
        self.calls.append((part, image.array.shape))
        known = self.scout if part is SCOUT and self.scout is not None else self.labels
        where = np.linalg.solve(known.affine, image.affine)
        classes = ndimage.affine_transform(
            known.array, where, output_shape=image.array.shape, order=0, mode="nearest"
        )
        return classes if part is SCOUT else classes * ((classes < 50) == (part is ORGANS))


def answer(folder, out, *, outliner=None, models=(MODEL,), indication="the test", config=DEMO_CONFIG, **more):
    vouched = more.pop("vouched", {"he": indication} if indication else {})
    request = Request(folder, out, tuple(models), vouched, **more)
    return answer_study(request, config, outliner or NetworkOutliner(KnownLabels(phantom().labels)), WHEN)
