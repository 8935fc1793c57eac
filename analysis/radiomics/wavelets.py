"""One level of the undecimated coif1 transform, evaluated at a region's voxels alone.

The high-pass of a flat area is round-off on either side of the bin edge at zero, so the sums here are made in
PyWavelets' order and precision, and give the same bits.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pywt

from analysis.jit import kernel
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
    """

    pixels: Array
    seams: Array

    @classmethod
    def of(cls, image: Array, box: Box) -> "Surroundings":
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
        return cls(near.astype(working_type(image), order="C"), np.array(seams))

    def band(self, letters: str, region: Region) -> Array:
        """The values at the region's voxels, in array order."""
        kind = self.pixels.dtype
        filters = np.array([_filters(kind)[letter] for letter in reversed(letters)])
        _, height, width = self.pixels.shape
        values = np.empty(region.voxels, kind)
        across, ring = np.empty(height * width, kind), np.empty((_TAPS, height * width), kind)
        _transform(self.pixels, filters, self.seams, region.spans, region.first_span, across, ring, values)
        return values


@cache
def _filters(kind: np.dtype[np.floating]) -> dict[str, Array]:
    """Read off an impulse response, since PyWavelets' float32 taps are not its float64 ones rounded."""
    impulse = (np.arange(_TAPS) == _AFTER).astype(kind)
    low, high = pywt.swt(impulse, "coif1", level=1)[0]
    return {"L": low, "H": high}


@kernel
def _transform(
    pixels: Array,
    filters: Array,
    seams: Array,
    spans: Array,
    first_span: Array,
    across: Array,
    ring: Array,
    values: Array,
) -> None:
    """Filter each slice along its rows and columns into a ring, then across the ring at the spans."""
    depth, height, width = pixels.shape
    rows, columns = height - _TAPS + 1, width - _TAPS + 1
    planes, flat_ring = pixels.reshape(depth, -1), ring.reshape(-1)
    taps = np.empty(_TAPS, np.int64)
    done = 0
    for z in range(depth):
        for tap in range(_TAPS):
            taps[tap] = _TAPS - 1 - tap
        _convolve(planes[z], taps, filters[2], np.bool_(False), across[: height * width - _TAPS + 1])
        if seams[2] < columns:
            for at in range(seams[2], height * width, width):
                _convolve(planes[z, at:], taps, filters[2], np.bool_(True), across[at : at + 1])

        for tap in range(_TAPS):
            taps[tap] *= width
        filtered = ring[z % _TAPS]
        _convolve(across, taps, filters[1], np.bool_(False), filtered[: rows * width - _TAPS + 1])
        if seams[1] < rows:
            at = seams[1] * width
            _convolve(across[at:], taps, filters[1], np.bool_(True), filtered[at : at + columns])

        ready = z - _TAPS + 1
        if ready < 0:
            continue
        for tap in range(_TAPS):
            taps[tap] = (z - tap) % _TAPS * height * width
        # Spans count from the region's rim, one voxel outside the box.
        for span in range(first_span[ready + 1], first_span[ready + 2]):
            row, column = divmod(spans[span, 0], columns + 2)
            stop = done + spans[span, 1] - spans[span, 0]
            at = (row - 1) * width + column - 1
            _convolve(flat_ring[at:], taps, filters[0], ready == seams[0], values[done:stop])
            done = stop


@kernel
def _convolve(source: Array, taps: Array, weights: Array, at_seam: bool | np.bool_, out: Array) -> None:
    # At the seam PyWavelets adds the three samples that have wrapped around in the opposite order.
    first, third = (2, 0) if at_seam else (0, 2)
    a, b, c = np.uint64(taps[first]), np.uint64(taps[1]), np.uint64(taps[third])
    d, e, f = np.uint64(taps[3]), np.uint64(taps[4]), np.uint64(taps[5])
    wa, wb, wc, wd, we, wf = weights[first], weights[1], weights[third], weights[3], weights[4], weights[5]
    for index in range(len(out)):
        x = np.uint64(index)
        head = wa * source[x + a] + wb * source[x + b] + wc * source[x + c]
        out[x] = head + wd * source[x + d] + we * source[x + e] + wf * source[x + f]
