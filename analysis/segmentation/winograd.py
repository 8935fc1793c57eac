"""A wide 3×3×3 convolution with a quarter of the multiplications, which OpenVINO does not offer.

Within each slice it is Winograd's F(4×4, 3×3) (Lavin and Gray, CVPR 2016): a square of 6×6 inputs is spread into
36 points, each point is one matrix product over the channels and the three slices, and the 36 products are
gathered into 4×4 outputs. A strip of squares goes through all slices, so that its points stay in the cache.
All arrays have the channels last.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from analysis.jit import inlined, kernel
from analysis.lanes import WIDTH, aligned_zeros, load, multiply_add, store, zeros
from analysis.segmentation.layers import Layer, Shape
from analysis.threads import in_parallel, slabs, thread_count
from analysis.volume import Array

POINTS = 36
# Squares in a strip, and in one pass of `_multiply`, whose sums fill 16 of AVX-512's 32 registers.
STRIP, AT_ONCE = 32, 8
# Wider layers have so few voxels that reading their weights takes as long as the direct method.
MOST_CHANNELS = 128
FILTER_POINTS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


class Winograd:
    @staticmethod
    def suits(layer: Layer, shape: Shape) -> bool:
        outputs, inputs, *sides = layer.weights.shape
        plain = sides == [3, 3, 3] and (layer.stride == 1).all() and not (layer.upsamples or layer.bias.any())
        fits = not (inputs % WIDTH or outputs % WIDTH or shape[1] % 4 or shape[2] % 4)
        return bool(plain and fits and outputs <= MOST_CHANNELS)

    def __init__(self, layer: Layer, shape: Shape) -> None:
        groups, channels = len(layer.weights) // WIDTH, shape[3]
        taps = layer.weights.reshape(groups, WIDTH, channels, 3, 9).transpose(4, 0, 3, 2, 1).reshape(9, -1)
        self._weights = aligned_zeros(POINTS, groups, 3, channels, WIDTH)
        self._weights.reshape(POINTS, -1)[:] = np.kron(FILTER_POINTS, FILTER_POINTS) @ taps
        corners = np.array(list(product(range(0, shape[1], 4), range(0, shape[2], 4))))
        self._strips = np.split(corners, range(STRIP, len(corners), STRIP))
        self._adds = bool(layer.adds)

    def between(self, source: Array, target: Array) -> Callable[[], None]:
        def work(jobs: Iterator[tuple[Array, slice]]) -> None:
            # A little more, since rows whose length is a power of two would crowd each other out of the cache.
            points = aligned_zeros(3, POINTS, STRIP * self._weights.shape[3] + WIDTH // 2)
            scratch = points, aligned_zeros(STRIP, POINTS, WIDTH), aligned_zeros(POINTS, WIDTH)
            for corners, slab in jobs:
                _convolve(source, self._weights, target, self._adds, corners, slab.start, slab.stop, *scratch)

        threads = thread_count()
        parts = slabs(len(target), math.ceil(2 * threads / len(self._strips)))
        # Each thread takes the next job that is left.
        return lambda: in_parallel(work, [product(self._strips, parts)] * threads)


@kernel
def _convolve(
    source: Array,
    weights: Array,
    target: Array,
    adds: bool,
    corners: Array,
    start: int,
    stop: int,
    points: Array,
    products: Array,
    square: Array,
) -> None:
    """`points` holds the last three slices' in turn."""
    for z in range(start - 1, stop + 1):
        if 0 <= z < len(source):
            _spread(source[z], corners, points[z % 3], square)
        else:
            points[z % 3] = 0
        if z > start:
            for group in range(weights.shape[1]):
                _multiply(points, z - 2, weights, group, products, len(corners))
                _gather(products, corners, target[z - 1], adds, group, square)


@kernel
def _spread(plane: Array, corners: Array, points: Array, square: Array) -> None:
    height, width, channels = plane.shape
    nothing, step = zeros(), points.shape[1]
    for number in range(len(corners)):
        top, left = corners[number, 0] - 1, corners[number, 1] - 1
        for channel in range(0, channels, WIDTH):
            for row in range(6):
                a = b = c = d = e = f = nothing
                if 0 <= top + row < height:
                    at = ((top + row) * width + left) * channels + channel
                    b, c, d, e = _four(plane, at + channels, channels)
                    a = load(plane, at) if left >= 0 else nothing
                    f = load(plane, at + 5 * channels) if left + 5 < width else nothing
                _spread_line(a, b, c, d, e, f, square, row * 6 * WIDTH, WIDTH)
            at = number * channels + channel
            for column in range(6):
                a, b, c, d, e, f = _six(square, column * WIDTH, 6 * WIDTH)
                _spread_line(a, b, c, d, e, f, points, at + column * step, 6 * step)


@kernel
def _multiply(
    points: Array, first_slice: int, weights: Array, group: int, products: Array, count: int
) -> None:
    # Unsigned, so that Numba does not test each index for a minus sign.
    channels, flat = np.uint64(weights.shape[3]), points.ravel()
    for point in range(POINTS):
        for number in range(0, count, AT_ONCE):
            a = b = c = d = e = f = g = h = zeros()
            at = (point * weights.shape[1] + group) * 3 * weights.shape[3] * WIDTH
            for z in range(first_slice, first_slice + 3):
                first = np.uint64((z % 3 * POINTS + point) * points.shape[2] + number * weights.shape[3])
                for channel in range(channels):
                    weight, at, index = load(weights, at), at + WIDTH, first + np.uint64(channel)
                    a, index = multiply_add(weight, flat[index], a), index + channels
                    b, index = multiply_add(weight, flat[index], b), index + channels
                    c, index = multiply_add(weight, flat[index], c), index + channels
                    d, index = multiply_add(weight, flat[index], d), index + channels
                    e, index = multiply_add(weight, flat[index], e), index + channels
                    f, index = multiply_add(weight, flat[index], f), index + channels
                    g, index = multiply_add(weight, flat[index], g), index + channels
                    h = multiply_add(weight, flat[index], h)
            for later, total in enumerate((a, b, c, d, e, f, g, h)):
                store(products, ((number + later) * POINTS + point) * WIDTH, total)


@kernel
def _gather(products: Array, corners: Array, plane: Array, adds: bool, group: int, square: Array) -> None:
    _, width, channels = plane.shape
    for number in range(len(corners)):
        for column in range(6):
            line = _six(products, (number * POINTS + column) * WIDTH, 6 * WIDTH)
            for row, value in enumerate(_gather_line(line)):
                store(square, (row * 6 + column) * WIDTH, value)
        for row in range(4):
            at = ((corners[number, 0] + row) * width + corners[number, 1]) * channels + group * WIDTH
            for value in _gather_line(_six(square, row * 6 * WIDTH, WIDTH)):
                store(plane, at, value + load(plane, at) if adds else value)
                at += channels


@inlined
def _spread_line(
    a: Array, b: Array, c: Array, d: Array, e: Array, f: Array, out: Array, at: int, step: int
) -> None:
    even, odd = multiply_add(c, -4, e), multiply_add(b, -4, d)
    store(out, at, multiply_add(a, 4, multiply_add(c, -5, e)))
    store(out, at + step, even + odd)
    store(out, at + 2 * step, even - odd)
    store(out, at + 3 * step, multiply_add(d - b, 2, e - c))
    store(out, at + 4 * step, multiply_add(d - b, -2, e - c))
    store(out, at + 5 * step, multiply_add(b, 4, multiply_add(d, -5, f)))


@inlined
def _gather_line(line: tuple[Array, ...]) -> tuple[Array, ...]:
    a, b, c, d, e, f = line
    second, third = multiply_add(d - e, 2, b - c), multiply_add(d + e, 4, b + c)
    return a + (b + c) + (d + e), second, third, multiply_add(d - e, 8, b - c + f)


@inlined
def _four(array: Array, at: int, step: int) -> tuple[Array, ...]:
    return load(array, at), load(array, at + step), load(array, at + 2 * step), load(array, at + 3 * step)


@inlined
def _six(array: Array, at: int, step: int) -> tuple[Array, ...]:
    return *_four(array, at, step), load(array, at + 4 * step), load(array, at + 5 * step)
