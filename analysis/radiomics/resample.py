"""Resampling that gives ITK's pixels, bit for bit, at a fraction of its cost.

The new grid is parallel to the old, so the spline is evaluated one axis at a time. That differs from ITK by
round-off, which matters only where the cast to an integer type truncates a value that is all but whole: on a
sample of the old grid, or in a flat area. Those voxels, and all those of a floating-point image, are
evaluated again with ITK's own sequence of operations. The mask follows that sequence too, for its ties.
"""

from collections.abc import Collection
from concurrent.futures import Executor

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.grid import Grid
from analysis.radiomics.spline import coefficients
from analysis.volume import Array, Box, Volume

_SLAB = 8
# How near to a whole number, as a share of the largest coefficient, round-off could decide a truncation.
_DOUBT = 1e-9


class Resampler:
    """Holds one set of spline coefficients for all the grids that an image will be resampled to."""

    def __init__(self, image: Volume, grids: Collection[Grid], pool: Executor) -> None:
        self._image, self._pool = image, pool
        window = _window(grids, image.array.shape)
        self._corner = np.array([side.start for side in window])
        self._spline = coefficients(image.array, window, pool)
        self._doubt = np.inf
        if image.array.dtype.kind != "f":
            self._doubt = _DOUBT * max(self._spline.max(), -self._spline.min())

    def resample(self, grid: Grid, inside: Array, box: Box) -> tuple[Array, Array]:
        """The image, and the mask whose voxels within `box` are `inside`, on one of the grids."""
        kind, size = self._image.array.dtype, np.array(self._image.array.shape)
        limits = np.finfo(kind) if kind.kind == "f" else np.iinfo(kind)
        pixels, mask = np.empty(grid.shape, kind), np.zeros(grid.shape, np.bool_)
        starts, strides = _scan_lines(self._image, grid)
        progress = np.arange(grid.shape[2]) / grid.shape[2]
        inside, inside_corner = np.ascontiguousarray(inside), np.array([side.start for side in box])
        taps = [np.empty((count, 4), np.uint64) for count in grid.shape]
        weights = [np.empty((count, 4)) for count in grid.shape]
        for axis in range(3):
            _axis_taps(grid.positions(axis), size[axis], self._corner[axis], taps[axis], weights[axis])

        def fill(first: int) -> None:
            slab = slice(first, first + _SLAB)
            values = np.empty(pixels[slab].shape)
            _separable(
                self._spline,
                (taps[0][slab], taps[1], taps[2]),
                (weights[0][slab], weights[1], weights[2]),
                values,
            )
            lines = (starts[slab], strides[slab], progress, size)
            _settle(*lines, self._spline, self._corner, self._doubt, values)
            _nearest(*lines, inside, inside_corner, mask[slab])
            pixels[slab] = values.clip(limits.min, limits.max, out=values)

        list(self._pool.map(fill, range(0, len(pixels), _SLAB)))
        return pixels, mask


def _window(grids: Collection[Grid], shape: tuple[int, ...]) -> Box:
    """The coefficients that the grids touch, mirrored ones included, and one more for round-off."""
    window = []
    for axis, size in enumerate(shape):
        positions = np.concatenate([grid.positions(axis) for grid in grids]).clip(0, size - 1)
        window.append(slice(max(int(positions.min()) - 2, 0), min(int(positions.max()) + 4, size)))
    return tuple(window)


def _scan_lines(image: Volume, grid: Grid) -> tuple[Array, Array]:
    """Where each row of the grid starts in the image and how far it runs, by [slice, row, array axis].

    ITK goes there by way of patient space, in (x, y, z) order, and the round-off of that trip decides ties.
    """
    frame = image.with_array(np.zeros((1, 1, 1), np.uint8)).to_sitk()
    old_origin = np.array(frame.GetOrigin())
    new_origin = np.array(frame.TransformContinuousIndexToPhysicalPoint(grid.start[::-1].tolist()))
    to_patient = np.reshape(frame.GetDirection(), (3, 3)) * grid.spacing[::-1]
    frame.SetOrigin((0, 0, 0))
    to_index = [frame.TransformPhysicalPointToContinuousIndex(unit)[::-1] for unit in np.eye(3).tolist()]
    z, y = (index[..., None] for index in np.ogrid[: grid.shape[0], : grid.shape[1]])

    def locate(x: int) -> Array:
        point = new_origin + to_patient[:, 0] * x + to_patient[:, 1] * y + to_patient[:, 2] * z - old_origin
        return np.asarray(sum(point[..., axis, None] * to_index[axis] for axis in range(3)))

    starts = locate(0)
    return starts, locate(grid.shape[2]) - starts


@kernel
def _cubic(position: float) -> tuple[int, tuple[float, float, float, float]]:
    """The first of the four coefficients that bear on a position, and their weights."""
    # ITK picks them in single precision.
    base = int(np.floor(np.float32(position)))
    t = position - base
    fourth = 1 / 6 * t * t * t
    first = 1 / 6 + 0.5 * t * (t - 1) - fourth
    third = t + first - 2 * fourth
    return base - 1, (first, 1 - first - third - fourth, third, fourth)


@kernel
def _mirror(index: int, size: int) -> int:
    last = size - 1
    return min(abs(last - abs(last - abs(index))), last)


@kernel
def _axis_taps(positions: Array, size: int, corner: int, taps: Array, weights: Array) -> None:
    for n in range(len(positions)):
        first, cubic = _cubic(min(positions[n], size - 0.5))
        for tap in range(4):
            taps[n, tap], weights[n, tap] = _mirror(first + tap, size) - corner, cubic[tap]


@kernel
def _separable(spline: Array, taps: tuple[Array, ...], weights: tuple[Array, ...], values: Array) -> None:
    top = bottom = taps[1][0, 0]
    for tap in taps[1].flat:
        top, bottom = min(top, tap), max(bottom, tap)
    left = right = taps[2][0, 0]
    for tap in taps[2].flat:
        left, right = min(left, tap), max(right, tap)
    plane, line = np.empty(spline.shape[1:]), np.empty(spline.shape[2])
    rows, columns = range(top, bottom + np.uint64(1)), range(left, right + np.uint64(1))
    (z_taps, y_taps, x_taps), (z_weights, y_weights, x_weights) = taps, weights
    for z in range(values.shape[0]):
        for y in rows:
            for x in columns:
                total = 0.0
                for tap in range(4):
                    total += z_weights[z, tap] * spline[z_taps[z, tap], y, x]
                plane[y, x] = total
        for y in range(values.shape[1]):
            for x in columns:
                total = 0.0
                for tap in range(4):
                    total += y_weights[y, tap] * plane[y_taps[y, tap], x]
                line[x] = total
            for x in range(values.shape[2]):
                total = 0.0
                for tap in range(4):
                    total += x_weights[x, tap] * line[x_taps[x, tap]]
                values[z, y, x] = total


@kernel
def _within(z: float, y: float, x: float, depth: int, height: int, width: int) -> bool:
    return -0.5 <= z < depth - 0.5 and -0.5 <= y < height - 0.5 and -0.5 <= x < width - 0.5


@kernel
def _settle(
    starts: Array,
    strides: Array,
    progress: Array,
    size: Array,
    spline: Array,
    corner: Array,
    doubt: float,
    values: Array,
) -> None:
    """Zero the voxels beyond the image, and replace the doubtful ones with ITK's sum of 64 terms."""
    depth, height, width = size[0], size[1], size[2]
    columns = np.empty(4, np.uint64)
    for k in range(values.shape[0]):
        for j in range(values.shape[1]):
            for i in range(values.shape[2]):
                z = starts[k, j, 0] + progress[i] * strides[k, j, 0]
                y = starts[k, j, 1] + progress[i] * strides[k, j, 1]
                x = starts[k, j, 2] + progress[i] * strides[k, j, 2]
                if not _within(z, y, x, depth, height, width):
                    values[k, j, i] = 0
                elif abs(values[k, j, i] - np.rint(values[k, j, i])) <= doubt:
                    (z0, z_weights), (y0, y_weights), (x0, x_weights) = _cubic(z), _cubic(y), _cubic(x)
                    for c in range(4):
                        columns[c] = _mirror(x0 + c, width) - corner[2]
                    total = 0.0
                    for a in range(4):
                        plane = np.uint64(_mirror(z0 + a, depth) - corner[0])
                        for b in range(4):
                            row = np.uint64(_mirror(y0 + b, height) - corner[1])
                            for c in range(4):
                                weight = x_weights[c] * y_weights[b] * z_weights[a]
                                total += weight * spline[plane, row, columns[c]]
                    values[k, j, i] = total


@kernel
def _nearest(
    starts: Array, strides: Array, progress: Array, size: Array, inside: Array, corner: Array, mask: Array
) -> None:
    depth, height, width = size[0], size[1], size[2]
    for k in range(mask.shape[0]):
        for j in range(mask.shape[1]):
            for i in range(mask.shape[2]):
                z = starts[k, j, 0] + progress[i] * strides[k, j, 0]
                y = starts[k, j, 1] + progress[i] * strides[k, j, 1]
                x = starts[k, j, 2] + progress[i] * strides[k, j, 2]
                a, b, c = int(z + 0.5) - corner[0], int(y + 0.5) - corner[1], int(x + 0.5) - corner[2]
                in_box = 0 <= a < inside.shape[0] and 0 <= b < inside.shape[1] and 0 <= c < inside.shape[2]
                if in_box and _within(z, y, x, depth, height, width):
                    mask[k, j, i] = inside[a, b, c]
