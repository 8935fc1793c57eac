"""One slice's geometry and scaling, whether it is a file of its own or a frame of an enhanced image."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydicom import Dataset

from analysis.errors import Declined
from analysis.series.files import Instance, Series, declining, text
from analysis.volume import Array

FRAME_TYPES = ("CTImageFrameTypeSequence", "MRImageFrameTypeSequence")
# Where an image that was converted from single slices keeps what has no functional group.
CONVERTED = ("UnassignedPerFrameConvertedAttributesSequence", "UnassignedSharedConvertedAttributesSequence")


@dataclass(frozen=True, eq=False)
class Frame:
    instance: Instance
    number: int | None  # from 1, in a multi-frame image
    position: Array
    directions: Array  # along a row, then down a column
    pixel_mm: tuple[float, float]  # between rows, between columns
    shape: tuple[int, int]
    thickness: float | None
    rescale: tuple[float, float] | None  # slope, intercept

    @property
    def normal(self) -> Array:
        return np.cross(*self.directions)

    @property
    def pixel_steps(self) -> Array:
        """The move in patient space to the next row, and to the next column."""
        return np.asarray(self.directions[::-1] * np.array(self.pixel_mm)[:, None])

    def value(self, macro: str, keyword: str) -> Any:
        """As `frame_value`, and else from a converted image's unassigned attributes."""
        places = (frame_value(self.instance.header, self.number, one, keyword) for one in (macro, *CONVERTED))
        return next((value for value in places if value is not None), None)


def frame_value(header: Dataset, number: int | None, macro: str, keyword: str) -> Any:
    """An attribute from the frame's own functional group, the shared one, or the top level; else None."""
    if number is not None:
        own = header.PerFrameFunctionalGroupsSequence[number - 1]
        for groups in (own, *header.get("SharedFunctionalGroupsSequence", [])):
            for item in groups.get(macro) or []:
                if item.get(keyword) not in (None, ""):
                    return item.get(keyword)
    return None if header.get(keyword) == "" else header.get(keyword)


def frames_of(instance: Instance) -> list[Frame]:
    """The instance's cross-sections; localizers are left out."""
    header = instance.header
    with declining("an image's position, orientation or pixel spacing is missing or unreadable"):
        numbers: list[int | None] = [None]
        if "PerFrameFunctionalGroupsSequence" in header:
            numbers = list(instance.frames or range(1, int(header.NumberOfFrames) + 1))
        if "LOCALIZER" in text(header, "ImageType").upper() or "Rows" not in header:
            return []
        return [
            _frame(instance, number)
            for number in numbers
            if not any(
                "LOCALIZER" in (frame_value(header, number, m, "FrameType") or []) for m in FRAME_TYPES
            )
        ]


def series_of(frames: list[Frame]) -> Series:
    """One that holds these frames and no others."""
    numbers: dict[Instance, list[int]] = {}
    for frame in frames:
        numbers.setdefault(frame.instance, []).extend([frame.number] if frame.number else [])
    return Series(tuple(replace(one, frames=tuple(own)) if own else one for one, own in numbers.items()))


def _frame(instance: Instance, number: int | None) -> Frame:
    header = instance.header

    def value(macro: str, keyword: str) -> Any:
        return frame_value(header, number, macro, keyword)

    position = np.array(value("PlanePositionSequence", "ImagePositionPatient"), float).reshape(3)
    directions = np.array(value("PlaneOrientationSequence", "ImageOrientationPatient"), float).reshape(2, 3)
    row_mm, column_mm = map(float, value("PixelMeasuresSequence", "PixelSpacing"))
    square = np.abs(directions @ directions.T - np.eye(2)).max() < 1e-2
    if not (square and np.isfinite(position).all() and 0 < min(row_mm, column_mm) < np.inf):
        raise Declined("an image's position, orientation or pixel spacing is impossible")
    thickness = 0.0
    with suppress(TypeError, ValueError):
        thickness = float(value("PixelMeasuresSequence", "SliceThickness"))
    slope, intercept = (
        value("PixelValueTransformationSequence", f"Rescale{k}") for k in ("Slope", "Intercept")
    )
    return Frame(
        instance,
        number,
        position,
        directions / np.linalg.norm(directions, axis=1, keepdims=True),
        (row_mm, column_mm),
        (int(header.Rows), int(header.Columns)),
        thickness if 0 < thickness < np.inf else None,
        None if slope is None or intercept is None else (float(slope), float(intercept)),
    )
