"""Reading and editing result objects as a viewer would."""

from copy import deepcopy

import numpy as np
from pydicom.pixels import pack_bits
from pydicom.uid import generate_uid


def items(dataset):
    for item in dataset.get("ContentSequence", []):
        yield item
        yield from items(item)


def words(report):
    return " ".join(item.TextValue for item in items(report) if item.ValueType == "TEXT")


def numbers(dataset, meaning):
    return [
        float(item.MeasuredValueSequence[0].NumericValue)
        for item in items(dataset)
        if item.ValueType == "NUM" and item.ConceptNameCodeSequence[0].CodeMeaning.startswith(meaning)
    ]


def segment_points(seg, label):
    """The patient coordinates of a segment's voxels, rounded and sorted, from the SEG's own geometry."""
    (number,) = [item.SegmentNumber for item in seg.SegmentSequence if item.SegmentLabel == label]
    shared = seg.SharedFunctionalGroupsSequence[0]
    along_row, down_column = np.reshape(
        np.array(shared.PlaneOrientationSequence[0].ImageOrientationPatient), (2, 3)
    )
    row_mm, column_mm = shared.PixelMeasuresSequence[0].PixelSpacing
    points = []
    for plane, groups in zip(seg.pixel_array, seg.PerFrameFunctionalGroupsSequence, strict=True):
        if groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber == number:
            steps = np.argwhere(plane) @ np.array([down_column * row_mm, along_row * column_mm])
            points.append(np.array(groups.PlanePositionSequence[0].ImagePositionPatient) + steps)
    return in_order(np.concatenate(points))


def voxel_points(volume, value):
    return in_order(np.argwhere(volume.array == value) @ volume.affine[:3, :3].T + volume.affine[:3, 3])


def in_order(points):
    return points[np.lexsort(np.round(points + 0.0123, 1).T)]


def edited(seg, label="Liver", keep=0.8):
    """As a viewer would save it, after the lower end of an outline has been rubbed out."""
    seg, (number,) = deepcopy(seg), [s.SegmentNumber for s in seg.SegmentSequence if s.SegmentLabel == label]
    planes, groups = seg.pixel_array.copy(), seg.PerFrameFunctionalGroupsSequence
    own = [
        n
        for n, group in enumerate(groups)
        if group.SegmentIdentificationSequence[0].ReferencedSegmentNumber == number
    ]
    own.sort(key=lambda n: -groups[n].PlanePositionSequence[0].ImagePositionPatient[2])
    planes[own[round(keep * len(own)) :]] = 0
    seg.PixelData, seg.SOPInstanceUID, seg.SeriesInstanceUID = (
        pack_bits(planes),
        generate_uid(),
        generate_uid(),
    )
    return seg, planes[own].sum() * 5 * 3 * 3 / 1000
