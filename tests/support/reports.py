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


def frames_of(seg, label):
    """The places of a segment's frames. A SEG of one segment names it once, for all frames."""
    (number,) = [item.SegmentNumber for item in seg.SegmentSequence if item.SegmentLabel == label]
    shared = seg.SharedFunctionalGroupsSequence[0].get("SegmentIdentificationSequence")
    return [
        place
        for place, groups in enumerate(seg.PerFrameFunctionalGroupsSequence)
        if groups.get("SegmentIdentificationSequence", shared)[0].ReferencedSegmentNumber == number
    ]


def segment_points(seg, label):
    """The patient coordinates of a segment's voxels, rounded and sorted, from the SEG's own geometry."""
    shared = seg.SharedFunctionalGroupsSequence[0]
    along_row, down_column = np.reshape(
        np.array(shared.PlaneOrientationSequence[0].ImageOrientationPatient), (2, 3)
    )
    row_mm, column_mm = shared.PixelMeasuresSequence[0].PixelSpacing
    planes, points = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns), []
    for place in frames_of(seg, label):
        groups = seg.PerFrameFunctionalGroupsSequence[place]
        position = groups.get("PlanePositionSequence", shared.get("PlanePositionSequence"))[0]
        steps = np.argwhere(planes[place]) @ np.array([down_column * row_mm, along_row * column_mm])
        points.append(np.array(position.ImagePositionPatient) + steps)
    return in_order(np.concatenate(points))


def voxel_points(volume, value):
    return in_order(np.argwhere(volume.array == value) @ volume.affine[:3, :3].T + volume.affine[:3, 3])


def in_order(points):
    return points[np.lexsort(np.round(points + 0.0123, 1).T)]


def edited(seg, label="Liver", keep=0.8):
    """As a viewer would save it, after the lower end of an outline has been rubbed out."""
    seg, own = deepcopy(seg), frames_of(seg, label)
    planes, groups = seg.pixel_array.copy(), seg.PerFrameFunctionalGroupsSequence
    own.sort(key=lambda n: -groups[n].PlanePositionSequence[0].ImagePositionPatient[2])
    planes[own[round(keep * len(own)) :]] = 0
    seg.PixelData, seg.SOPInstanceUID, seg.SeriesInstanceUID = (
        pack_bits(planes),
        generate_uid(),
        generate_uid(),
    )
    return seg, planes[own].sum() * 5 * 3 * 3 / 1000
