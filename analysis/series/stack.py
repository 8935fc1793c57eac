"""Putting a series' frames in order, and checking that they make one whole volume."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from analysis.errors import Declined, Irrelevant
from analysis.series.files import Series, patient_key, text
from analysis.series.frames import Frame, frames_of
from analysis.series.pixels import read_pixels
from analysis.volume import Array

MOST_SLICES = 5000
MOST_VOXELS = 2**31
SAME_DIRECTION = 1e-3
SAME_POSITION_MM = 0.02
# Positions are often rounded to 0.1 mm; a slice further than both of these from its even place is astray.
ROUNDING_MM = 0.11
ASTRAY_SHARE = 0.1
# With every other slice lost the spacing is still even, but twice the thickness.
WIDEST_SPACING_PER_THICKNESS = 1.6


@dataclass(frozen=True)
class Stack:
    """Parallel frames of one size, evenly spaced and in order along their normal."""

    frames: tuple[Frame, ...]

    @property
    def header(self) -> Dataset:
        return self.frames[0].instance.header

    @property
    def step(self) -> Array:
        """From one slice's origin to the next; off the normal where the gantry was tilted."""
        return np.asarray((self.frames[-1].position - self.frames[0].position) / (len(self.frames) - 1))

    @property
    def slice_spacing(self) -> float:
        return round(float(self.step @ self.frames[0].normal), 6)

    @property
    def slice_mm(self) -> float:
        return self.frames[0].thickness or self.slice_spacing


def main_frames(series: Series) -> list[Frame]:
    """The largest set of parallel frames, in order. Localizers and reference images fall away."""
    groups: list[list[Frame]] = []
    placed: list[Frame] = []
    problem: Declined = Irrelevant("it holds no cross-sectional images, only localizers or other objects")
    for instance in series.instances:
        try:
            placed += frames_of(instance)
        except Declined as unplaced:  # a screen save; if it was a slice, its gap will show
            problem = unplaced
    for frame in placed:
        for group in groups:
            if np.abs(group[0].directions - frame.directions).max() < SAME_DIRECTION:
                group.append(frame)
                break
        else:
            groups.append([frame])
    if not groups:
        raise problem
    frames = max(groups, key=len)
    check_size(frames)
    check_one_patient(frames)
    normal = frames[0].normal
    return sorted(frames, key=lambda frame: float(frame.position @ normal))


def build_stack(frames: list[Frame]) -> Stack:
    check_consistent(frames)
    stack = Stack(tuple(_without_duplicates(frames)))
    if len(stack.frames) < 2:
        raise Declined("it holds a single slice")
    check_even_spacing(stack)
    return stack


def check_size(frames: list[Frame]) -> None:
    voxels = len(frames) * frames[0].shape[0] * frames[0].shape[1]
    if len(frames) > MOST_SLICES or voxels > MOST_VOXELS:
        raise Declined(
            f"it is too large: {len(frames):,} slices and {voxels:,} voxels, "
            f"where the limits are {MOST_SLICES:,} and {MOST_VOXELS:,}"
        )


def check_one_patient(frames: list[Frame]) -> None:
    if len({patient_key(instance.header) for instance in {frame.instance for frame in frames}}) > 1:
        raise Declined("its images disagree on who the patient is")


def check_consistent(frames: list[Frame]) -> None:
    if len({text(frame.instance.header, "FrameOfReferenceUID") for frame in frames}) > 1:
        raise Declined("its images are in different frames of reference")
    first = frames[0]
    for frame in frames:
        if frame.shape != first.shape or max(map(abs, np.subtract(frame.pixel_mm, first.pixel_mm))) > 1e-3:
            raise Declined(
                f"its images differ in size: {first.shape} pixels of {first.pixel_mm} mm, "
                f"and {frame.shape} of {frame.pixel_mm} mm"
            )


def check_even_spacing(stack: Stack) -> None:
    positions = np.array([frame.position for frame in stack.frames])
    steps = np.diff(positions @ stack.frames[0].normal)
    usual, widest = float(np.median(steps)), float(steps.max())
    astray = np.linalg.norm(positions - positions[0] - np.outer(range(len(positions)), stack.step), axis=1)
    if astray.max() > max(ROUNDING_MM, ASTRAY_SHARE * usual):
        if widest > 1.5 * usual:
            raise Declined(
                f"slices are missing: there is a gap of {widest:.1f} mm among steps of {usual:.1f} mm"
            )
        raise Declined(
            f"its slices are unevenly placed: steps run from {steps.min():.1f} to {widest:.1f} mm, "
            f"and one slice is {astray.max():.1f} mm out of line"
        )
    if stack.slice_spacing > WIDEST_SPACING_PER_THICKNESS * stack.slice_mm:
        raise Declined(f"slices are missing: {stack.slice_mm:g} mm slices lie {usual:.1f} mm apart")


def _without_duplicates(frames: list[Frame]) -> list[Frame]:
    """Drop a slice that was stored again under a new UID. Another picture at its place is declined."""
    kept, normal = frames[:1], frames[0].normal
    for frame in frames[1:]:
        if (frame.position - kept[-1].position) @ normal > SAME_POSITION_MM:
            kept.append(frame)
        elif not np.array_equal(*read_pixels([kept[-1], frame])):
            raise Declined("different images share a position, as when a series holds several acquisitions")
    return kept
