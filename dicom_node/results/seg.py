"""The regions as a BINARY DICOM SEG on the grid of the source images."""

from collections.abc import Iterable

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import CTImageStorage
from pydicom.valuerep import DSfloat

from analysis.corrections import pixel_note
from analysis.images import origin_note
from analysis.regions.names import Region
from analysis.series.files import text
from analysis.series.frames import Frame
from analysis.series.stack import Stack
from analysis.verdicts import Examined
from dicom_node import __version__
from dicom_node.results.codes import ANATOMICAL_STRUCTURE, COLOURS, REGION_CODES
from dicom_node.results.identity import PRODUCT, blank_source, new_instance, new_uid, stamp
from dicom_node.results.result import Exam, Result
from dicom_node.results.wording import region_words
from dicom_node.results.written import Kind


def build_seg(result: Result, exam: Exam, examined: Examined) -> Dataset:
    """Segments are numbered from 1 in the order of the exam's measurements."""
    stack, measured = examined.scan.stack, exam.findings.measurements
    planes = examined.scan.to_source(examined.regions.array)
    filled = np.flatnonzero(planes.any(axis=(1, 2)))
    span = slice(filled[0], filled[-1] + 1)
    numbers = np.zeros(len(Region) + 1, np.uint8)
    numbers[[found.region.number for found in measured]] = range(1, len(measured) + 1)

    reference_frame = text(stack.header, "FrameOfReferenceUID") or new_uid()
    frames = {new_uid(): frame for frame in stack.frames[span]}
    seg = hd.seg.Segmentation(
        source_images=[
            _plain_slice(result, stack, uid, frame, reference_frame) for uid, frame in frames.items()
        ],
        pixel_array=np.stack([numbers[plane] for plane in planes[span]]),
        segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
        segment_descriptions=[
            _segment(number, found.region, exam) for number, found in enumerate(measured, 1)
        ],
        content_label="ORGANS",
        content_description=origin_note(examined.findings.origin),
        content_creator_name=f"{PRODUCT}^",
        **new_instance(result, Kind.SEG, exam),
    )
    _refer_to_sources(seg, frames)
    seg.BodyPartExamined = "ABDOMEN"
    seg.ImageComments = pixel_note(seg)
    stamp(seg, result, stack.header)
    return seg


def _segment(number: int, region: Region, exam: Exam) -> hd.seg.SegmentDescription:
    by_hand = exam.masks_supplied or region in exam.findings.corrected
    return hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=region.words.capitalize(),
        segmented_property_category=ANATOMICAL_STRUCTURE,
        segmented_property_type=REGION_CODES[region],
        algorithm_type="SEMIAUTOMATIC" if by_hand else "AUTOMATIC",
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            exam.outlined_by[:64], codes.DCM.ArtificialIntelligence, __version__
        ),
        tracking_uid=exam.uid(region),
        tracking_id=region_words(exam, region),
        display_color=hd.color.CIELabColor.from_rgb(*COLOURS[region]),
    )


def _plain_slice(result: Result, stack: Stack, uid: str, frame: Frame, reference_frame: str) -> Dataset:
    """A frame as a single-frame CT header under a stand-in UID: one way in for every kind of source."""
    source = blank_source(result, CTImageStorage, uid, text(stack.header, "SeriesInstanceUID"))
    source.FrameOfReferenceUID = reference_frame
    source.Rows, source.Columns = frame.shape
    geometry: dict[str, Iterable[float]] = {
        "ImagePositionPatient": frame.position,
        "ImageOrientationPatient": stack.frames[0].directions.ravel(),
        "PixelSpacing": stack.frames[0].pixel_mm,
        "SliceThickness": [stack.slice_mm],
        "SpacingBetweenSlices": [stack.slice_spacing],
    }
    for keyword, values in geometry.items():
        setattr(source, keyword, [DSfloat(float(value), auto_format=True) for value in values])
    return source


def _refer_to_sources(seg: Dataset, frames: dict[str, Frame]) -> None:
    """Put the real images and frame numbers in place of the stand-in UIDs."""

    def refer(frame: Frame, *, with_number: bool = False) -> Dataset:
        reference = Dataset()
        reference.ReferencedSOPClassUID = frame.instance.header.SOPClassUID
        reference.ReferencedSOPInstanceUID = frame.instance.header.SOPInstanceUID
        if with_number and frame.number is not None:
            reference.ReferencedFrameNumber = frame.number
        return reference

    for groups in seg.PerFrameFunctionalGroupsSequence:
        (reference,) = groups.DerivationImageSequence[0].SourceImageSequence
        # highdicom shares one item among a slice's segments, so it may be done already.
        if frame := frames.get(reference.ReferencedSOPInstanceUID):
            reference.update(refer(frame, with_number=True))
    instances = [refer(frame) for frame in {frame.instance: frame for frame in frames.values()}.values()]
    seg.SourceImageSequence = seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = instances
