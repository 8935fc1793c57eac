"""The Laplacian of Gaussian, with the bits of ITK's recursive filter.

Every pixel of a line bears on the result, so the image cannot be cropped beforehand. Instead each pass keeps only
the box's extent along its own axis, which leaves less for the next.
"""

import numpy as np

from analysis.jit import kernel
from analysis.radiomics.deriche import Recursion, second_derivative, smoothing
from analysis.volume import Array, Box

# ITK rounds to single precision after each pass, so their order is part of the result.
_AXES = (2, 1, 0)
_ORDER = 4


def laplacian_fits(shape: tuple[int, ...], spacing: Array, sigma: float) -> bool:
    """Whether pyradiomics would filter an image this small."""
    return bool((shape >= np.maximum(np.ceil(sigma / spacing) + 1, _ORDER)).all())


def laplacian_of_gaussian(pixels: Array, spacing: Array, box: Box, sigma: float) -> Array:
    """Within `box`. `sigma` is in millimetres."""
    total = np.zeros(pixels[box].shape, np.float32)
    for axis in _AXES:
        term = _along(axis, pixels, box[axis], second_derivative(sigma, spacing[axis]))
        for other in _AXES:
            if other != axis:
                term = _along(other, term, box[other], smoothing(sigma, spacing[other]))
        total += term * np.float64(1 / (spacing[axis] * spacing[axis]))
    return total


def _along(axis: int, source: Array, kept: slice, recursion: Recursion) -> Array:
    shape = list(source.shape)
    shape[axis] = kept.stop - kept.start
    result = np.empty(shape, np.float32)
    # Planes whose columns are the lines to filter, so that vector instructions take several at once.
    order = {0: (1, 0, 2), 1: (0, 1, 2), 2: (0, 2, 1)}[axis]
    planes, targets = source.transpose(order), result.transpose(order)
    lines, filtered = np.empty(planes.shape[1:]), np.empty(targets.shape[1:])
    sweeps = [
        (weights, recursion.feedback, recursion.settled(weights))
        for weights in (recursion.forward, recursion.backward)
    ]
    for plane, target in zip(planes, targets, strict=True):
        lines[:] = plane
        _sweep(lines, *sweeps[0], False, kept.start, filtered)
        _sweep(lines, *sweeps[1], True, kept.start, filtered)
        target[:] = filtered
    return result


@kernel
def _sweep(
    lines: Array, weights: Array, feedback: Array, settled: Array, backward: bool, first: int, filtered: Array
) -> None:
    """From one end of the lines as far as `filtered` reaches. The backward sweep adds to the forward one."""
    length, count = lines.shape
    origin, step = (length - 1, -1) if backward else (0, 1)
    ring = np.empty((_ORDER + 1, count))
    for slot in range(len(ring)):
        for x in range(count):
            ring[slot, x] = lines[origin, x]
    w0, w1, w2, w3 = weights[0], weights[1], weights[2], weights[3]
    for n in range(length - first if backward else first + len(filtered)):
        # The sample itself counts once, in the forward sweep.
        newest = n - backward
        a, b = lines[origin + step * max(newest, 0)], lines[origin + step * max(newest - 1, 0)]
        c, d = lines[origin + step * max(newest - 2, 0)], lines[origin + step * max(newest - 3, 0)]
        p, q = ring[(n - 1) % len(ring)], ring[(n - 2) % len(ring)]
        r, s = ring[(n - 3) % len(ring)], ring[(n - 4) % len(ring)]
        f0, f1 = feedback[0] if n > 0 else settled[0], feedback[1] if n > 1 else settled[1]
        f2, f3 = feedback[2] if n > 2 else settled[2], feedback[3] if n > 3 else settled[3]
        out = ring[n % len(ring)]
        for x in range(count):
            fed = a[x] * w0 + b[x] * w1 + c[x] * w2 + d[x] * w3
            out[x] = fed - (p[x] * f0 + q[x] * f1 + r[x] * f2 + s[x] * f3)
        row = origin + step * n - first
        if 0 <= row < len(filtered):
            target = filtered[row]
            for x in range(count):
                target[x] = target[x] + out[x] if backward else out[x]
