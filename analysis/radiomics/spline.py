"""Cubic B-spline coefficients of an image (Unser, IEEE Signal Processing Magazine 16(6), 1999).

The axes are filtered in ITK's order, with its cut-off at the mirrored boundary, which gives the same bits.
"""

import math
from concurrent.futures import Executor

import numpy as np

from analysis.jit import kernel
from analysis.volume import Array, Box

_POLE = math.sqrt(3) - 2
_GAIN = (1 - _POLE) * (1 - 1 / _POLE)
_HORIZON = math.ceil(math.log(1e-10) / math.log(-_POLE))


def coefficients(image: Array, window: Box, pool: Executor) -> Array:
    """Those inside `window`. Every pixel bears on them, but each pass keeps only what the next one needs."""
    slices, rows, columns = window
    stack = np.empty((len(image), rows.stop - rows.start, columns.stop - columns.start))

    def filter_slice(z: int) -> None:
        stack[z] = _along_first_axis(_along_first_axis(image[z].T)[columns].T)[rows]

    def filter_across_slices(y: int) -> None:
        stack[slices, y] = _along_first_axis(stack[:, y])[slices]

    list(pool.map(filter_slice, range(len(stack))))
    list(pool.map(filter_across_slices, range(stack.shape[1])))
    return stack[slices]


def _along_first_axis(plane: Array) -> Array:
    lines = plane.astype(np.float64, order="C")
    if len(lines) > 1:
        _prefilter(lines, *_opening(len(lines)))
    return lines


def _opening(length: int) -> tuple[Array, Array, float]:
    """The samples, weights and divisor of the sum that starts the causal recursion on a mirrored line."""
    if length > _HORIZON:
        return np.arange(1, _HORIZON), np.cumprod(np.full(_HORIZON - 1, _POLE)), 1.0
    farthest = _POLE ** (length - 1)
    outward = np.cumprod(np.full(length - 1, _POLE))
    homeward = np.cumprod([farthest * (farthest * (1 / _POLE)), *[1 / _POLE] * (length - 2)])
    weights = np.array([farthest, *(outward + homeward)[:-1]])
    return np.roll(np.arange(1, length), 1), weights, float(1 - outward[-1] * outward[-1])


@kernel
def _prefilter(lines: Array, samples: Array, weights: Array, divisor: float) -> None:
    length, count = lines.shape
    for x in range(count):
        lines[0, x] *= _GAIN
    for term in range(len(samples)):
        for x in range(count):
            lines[0, x] += weights[term] * (lines[samples[term], x] * _GAIN)
    for x in range(count):
        lines[0, x] /= divisor
    for n in range(1, length):
        line, before = lines[n], lines[n - 1]
        for x in range(count):
            line[x] = line[x] * _GAIN + _POLE * before[x]
    for x in range(count):
        lines[-1, x] = _POLE / (_POLE * _POLE - 1) * (_POLE * lines[-2, x] + lines[-1, x])
    for n in range(length - 2, -1, -1):
        line, after = lines[n], lines[n + 1]
        for x in range(count):
            line[x] = _POLE * (after[x] - line[x])
