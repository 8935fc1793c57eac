"""Rigid registration of one phase to another at the liver, with the check that it worked."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from analysis.errors import Declined
from analysis.masks import bounding_box
from analysis.phases.alignment import coarse, edge_agreement, resampled, search, surroundings
from analysis.volume import Array, Box, Volume

SMALLEST_FOCUS_ML = 50.0
LEAST_COVERED_BEFORE = 0.5
LEAST_COVERED = 0.9
LARGEST_SHIFT_MM = 40.0
LARGEST_DEGREES = 10.0
LEAST_AGREEMENT = 0.65


@dataclass(frozen=True, eq=False)
class Registration:
    """`move` takes a point of the fixed phase to the same anatomy in the moving one."""

    fixed: Volume
    move: sitk.Euler3DTransform
    agreement: float

    @property
    def shift(self) -> tuple[float, float, float]:
        """How far the liver's centre moved, in millimetres towards the head, the back and the left."""
        left, back, head = self.move.GetTranslation()
        return head, back, left

    @property
    def shift_mm(self) -> float:
        return float(np.linalg.norm(self.shift))

    @property
    def degrees(self) -> float:
        cosine = (sum(self.move.GetMatrix()[::4]) - 1) / 2
        return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))

    def image_on_fixed(self, moving: Volume) -> Volume:
        """Interpolated linearly, as float32. What the scan does not cover takes its lowest value."""
        smooth = moving.with_array(moving.array.astype(np.float32))
        return self.fixed.with_array(resampled(smooth, self.fixed, self.move, float(moving.array.min())))

    def labels_on_moving(self, labels: Volume, moving: Volume) -> Volume:
        """By nearest neighbour, and cut where `moving` ends.

        A label of one slice stays one slice, and raises Declined if it would be lost.
        """
        whole = labels.with_array(
            labels.array.astype(np.uint8) if labels.array.dtype == bool else labels.array
        )
        placed = resampled(whole, moving, self.move.GetInverse())
        numbers = np.unique(whole.array[whole.array != 0]).tolist()
        boxes = {number: bounding_box(whole.array, number) for number in numbers}
        thin = {number: box for number, box in boxes.items() if box and box[0].stop - box[0].start == 1}
        for number in thin:
            placed[placed == number] = 0
        for number, box in thin.items():
            self._place_slice(whole, number, box, moving.with_array(placed))
        if not all(number in placed for number in thin):
            raise Declined("a region to be measured lies outside one of the phases")
        return moving.with_array(placed.astype(labels.array.dtype, copy=False))

    def _place_slice(self, labels: Volume, number: int, box: Box, target: Volume) -> None:
        """Projects it on the nearest slice: resampled, it would fall between slices or spread over several."""
        part = labels.crop(box)
        mask = part.array == number
        centre = self.move.TransformPoint(_points(part.with_array(mask)).mean(axis=0).tolist())
        index = np.rint(_indices(np.array([centre]), target))
        if not _inside(index, target).all():
            return
        level, row, column = index[0].astype(int).tolist()
        plane = target.crop((slice(level, level + 1), slice(0, None), slice(0, None)))
        column_of_mask = Volume(mask.astype(np.uint8), part.affine * [1000, 1, 1, 1])
        found = resampled(column_of_mask, plane, self.move.GetInverse()) > 0
        if not found.any():  # smaller than one of the target's pixels
            found[0, row, column] = True
        plane.array[found] = number


def register(fixed: Volume, moving: Volume, focus: Array) -> Registration:
    """`focus` is the liver's mask on `fixed`'s grid. Raises Declined unless the two then truly match."""
    if focus.shape != fixed.array.shape:
        raise ValueError(f"the focus has shape {focus.shape}, and the fixed image {fixed.array.shape}")
    if np.count_nonzero(focus) * fixed.voxel_ml < SMALLEST_FOCUS_ML:
        raise Declined("too little of the liver was found to align the phases")
    mask, second = fixed.with_array((focus != 0).astype(np.uint8)), coarse(moving)
    first = coarse(fixed)
    liver = _points(first.with_array(resampled(mask, first, sitk.Transform())))
    first, zone = surroundings(first, mask)
    _check_covered(liver, moving, LEAST_COVERED_BEFORE)
    centre = liver.mean(axis=0)
    try:
        move = search(first, second, zone, centre)
    except RuntimeError as error:
        raise Declined("the phases have too little in common to be aligned") from error

    found = Registration(fixed, move, edge_agreement(first, resampled(second, first, move, np.nan), zone))
    if found.shift_mm > LARGEST_SHIFT_MM or found.degrees > LARGEST_DEGREES:
        raise Declined(
            f"aligning the phases takes a move of {found.shift_mm:.0f} mm and {found.degrees:.0f} degrees; "
            f"the limits are {LARGEST_SHIFT_MM:g} mm and {LARGEST_DEGREES:g} degrees"
        )
    turned = (liver - centre) @ np.reshape(move.GetMatrix(), (3, 3)).T
    _check_covered(turned + centre + move.GetTranslation(), moving, LEAST_COVERED)
    if not found.agreement >= LEAST_AGREEMENT:
        raise Declined("the organs' edges do not match once the phases are aligned")
    return found


def _check_covered(liver: Array, moving: Volume, least: float) -> None:
    share = _inside(_indices(liver, moving), moving).mean()
    if share < least:
        raise Declined(f"one phase covers only {share:.0%} of the liver seen in another")


def _points(mask: Volume) -> Array:
    return np.asarray(np.argwhere(mask.array) @ mask.affine[:3, :3].T + mask.affine[:3, 3])


def _indices(points: Array, grid: Volume) -> Array:
    return np.asarray((points - grid.affine[:3, 3]) @ np.linalg.inv(grid.affine[:3, :3]).T)


def _inside(indices: Array, grid: Volume) -> Array:
    return np.asarray(((indices >= -0.5) & (indices < np.subtract(grid.array.shape, 0.5))).all(axis=1))
