"""The one volume that every stage works on, and the way back to the slices that it came from."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from analysis.errors import Declined
from analysis.orientation import Turn
from analysis.series.pixels import AIR_HU, read_pixels
from analysis.series.stack import Stack
from analysis.volume import Array, Volume

STEEPEST_TILT_DEGREES = 35


@dataclass(frozen=True)
class Scan:
    """`volume` is in the standard orientation with square axes, however the slices were stored."""

    stack: Stack
    volume: Volume
    turn: Turn
    # Where each stored slice's first pixel lies in its slice of the volume before the turn: row, column.
    offsets: Array

    def to_source(self, labels: Array) -> Array:
        """Labels on the volume's grid, as one plane for each frame of the stack."""
        planes = self.turn.undo(labels)
        if not self.offsets.any():
            return planes
        rows, columns = self.stack.frames[0].shape
        corners = np.rint(self.offsets).astype(int)
        return np.stack([p[y : y + rows, x : x + columns] for p, (y, x) in zip(planes, corners, strict=True)])


def read_scan(stack: Stack) -> Scan:
    first, count = stack.frames[0], len(stack.frames)
    offsets = _tilt_offsets(stack)
    affine = np.eye(4)
    affine[:3, :3] = np.column_stack([first.normal * stack.slice_spacing, *first.pixel_steps])
    affine[:3, 3] = first.position - offsets[0] @ first.pixel_steps

    pixels = read_pixels(stack.frames)
    if offsets.any():
        shape = np.add(first.shape, np.rint(offsets[0] + offsets[-1])).astype(int)
        square = np.empty((count, *shape), pixels.dtype)
        air = AIR_HU if stack.header.get("Modality") == "CT" else 0
        for source, target, offset in zip(pixels, square, offsets, strict=True):
            ndimage.affine_transform(source, [1, 1], -offset, output=target, order=1, cval=air)
        pixels = square
    stored = Volume(pixels, affine)
    turn = Turn.to_standard(stored)
    return Scan(stack, turn.apply(stored), turn, offsets)


def _tilt_offsets(stack: Stack) -> Array:
    """A tilted gantry slides each slice along its own plane; sliding them back makes the axes square."""
    first, count = stack.frames[0], len(stack.frames)
    slide_mm = first.directions[::-1] @ stack.step
    tilt = np.degrees(np.arctan2(np.linalg.norm(slide_mm), stack.slice_spacing))
    if tilt > STEEPEST_TILT_DEGREES:
        raise Declined(f"its slices are tilted by {tilt:.0f} degrees; the limit is {STEEPEST_TILT_DEGREES}")
    slide = slide_mm / first.pixel_mm
    slide[np.abs(slide) * count < 0.25] = 0
    # Centred on the middle slice, so that the order of storage does not change the result.
    offsets = np.outer(np.arange(count) - (count - 1) / 2, slide)
    return np.asarray(offsets + np.ceil(np.abs(offsets[0]) - 1e-6))
