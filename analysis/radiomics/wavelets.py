"""One level of the undecimated coif1 transform, evaluated at a region's voxels alone.

The high-pass of a flat area is round-off on either side of the bin edge at zero, so the sums here are made in
PyWavelets' order and precision, and give the same bits.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pywt

from analysis.jit import inlined, kernel
from analysis.lanes import WIDTH, load, store
from analysis.radiomics.region import Region
from analysis.volume import Array, Box

_BEFORE, _AFTER = 2, 3
_TAPS = _BEFORE + 1 + _AFTER


def working_type(pixels: Array) -> type[np.floating]:
    return np.float32 if pixels.dtype == np.float32 else np.float64


@dataclass(frozen=True)
class Surroundings:
    """The pixels of a box and of as far around it as the filters reach.

    `seams` holds the index in the box, along each axis, of the last sample before the image repeats.
    `needed[axis - 1, slice, row]` holds the first and last column at which the region needs that axis's filter.
    """

    region: Region
    pixels: Array
    seams: Array
    needed: Array

    @classmethod
    def of(cls, image: Array, box: Box, region: Region) -> "Surroundings":
        # The image repeats, after an axis of odd length has been made even with a copy of its first sample.
        periods = [size + size % 2 for size in image.shape]
        reach = [
            np.arange(side.start - _BEFORE, side.stop + _AFTER) % period % size
            for side, period, size in zip(box, periods, image.shape, strict=True)
        ]
        near = image[tuple(slice(indices.min(), indices.max() + 1) for indices in reach)]
        for axis, indices in enumerate(reach):
            if (np.diff(indices) != 1).any():
                near = near.take(indices - indices.min(), axis=axis)
        seams = [period - 1 - side.start for period, side in zip(periods, box, strict=True)]
        pixels = np.zeros(near.size + WIDTH, working_type(image))[: near.size].reshape(near.shape)
        pixels[:] = near
        needed = np.full((2, *near.shape[:2], 2), (near.shape[2], -1))
        _mark_needed(region.spans, region.first_span, region.inside.shape[2], needed)
        return cls(region, pixels, np.array(seams), needed)

    def band(self, letters: str) -> Array:
        """The values at the region's voxels, in array order."""
        region, kind = self.region, self.pixels.dtype
        filters = np.array([_filters(kind)[letter] for letter in reversed(letters)])
        values = np.empty(region.voxels + WIDTH, kind)
        _transform(self.pixels, filters, self.seams, self.needed, region.spans, region.first_span, values)
        return values[: region.voxels]


@cache
def _filters(kind: np.dtype[np.floating]) -> dict[str, Array]:
    """Read off an impulse response, since PyWavelets' float32 taps are not its float64 ones rounded."""
    impulse = (np.arange(_TAPS) == _AFTER).astype(kind)
    low, high = pywt.swt(impulse, "coif1", level=1)[0]
    return {"L": low, "H": high}


@kernel
def _mark_needed(spans: Array, first_span: Array, width: int, needed: Array) -> None:
    # Spans count from the region's rim, one voxel outside the box.
    for z in range(1, len(first_span) - 1):
        for span in range(first_span[z], first_span[z + 1]):
            row, column = divmod(spans[span, 0], width)
            for tap in range(_TAPS):
                _widen(
                    needed[0, z - 1 + tap, row - 1], column - 1, column - 2 + spans[span, 1] - spans[span, 0]
                )
    for z in range(needed.shape[1]):
        for row in range(needed.shape[2] - _TAPS + 1):
            for tap in range(_TAPS):
                _widen(needed[1, z, row + tap], needed[0, z, row, 0], needed[0, z, row, 1])


@kernel
def _widen(extent: Array, first: int, last: int) -> None:
    extent[0], extent[1] = min(extent[0], first), max(extent[1], last)


@kernel
def _transform(
    pixels: Array, filters: Array, seams: Array, needed: Array, spans: Array, first_span: Array, values: Array
) -> None:
    """Filter each slice along its rows and columns into a ring, then across the ring at the spans."""
    depth, height, width = pixels.shape
    plane = height * width + WIDTH
    across, ring = np.zeros(plane, values.dtype), np.zeros(_TAPS * plane, values.dtype)
    along_row, along_column = (5, 4, 3, 2, 1, 0), (5 * width, 4 * width, 3 * width, 2 * width, width, 0)
    done = 0
    for z in range(depth):
        for row in range(height):
            at, last = needed[1, z, row, 0], needed[1, z, row, 1]
            while at <= last:
                found = _convolve(
                    pixels, (z * height + row) * width + at, along_row, filters, 2, at == seams[2]
                )
                store(across, row * width + at, found)
                # The seam gets a step of its own.
                at += min(max(seams[2] - at, 1), WIDTH) if at <= seams[2] else WIDTH
        for row in range(height):
            for at in range(
                row * width + needed[0, z, row, 0], row * width + needed[0, z, row, 1] + 1, WIDTH
            ):
                store(
                    ring,
                    z % _TAPS * plane + at,
                    _convolve(across, at, along_column, filters, 1, row == seams[1]),
                )
        ready = z - _TAPS + 1
        if ready < 0:
            continue
        slot = (z - np.arange(_TAPS)) % _TAPS * plane
        slots = slot[0], slot[1], slot[2], slot[3], slot[4], slot[5]
        for span in range(first_span[ready + 1], first_span[ready + 2]):
            row, column = divmod(spans[span, 0], width - _TAPS + 3)
            at = (row - 1) * width + column - 1
            store(values, done, _convolve(ring, at, slots, filters, 0, ready == seams[0]))
            done += spans[span, 1] - spans[span, 0]


@inlined
def _convolve(
    source: Array, at: int, taps: tuple[int, ...], filters: Array, axis: int, at_seam: bool
) -> Array:
    # At the seam PyWavelets adds the three samples that have wrapped around in the opposite order.
    first, third = (2, 0) if at_seam else (0, 2)
    total: Array = load(source, at + taps[first]) * filters[axis, first]
    for tap in (1, third, 3, 4, 5):
        total = total + load(source, at + taps[tap]) * filters[axis, tap]
    return total
