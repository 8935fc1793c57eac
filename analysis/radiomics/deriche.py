"""Fourth-order recursions that approximate a Gaussian and its second derivative.

After Deriche (INRIA report 1893, 1993), with the constants of Farnebäck and Westin (J Math Imaging Vis 26, 2006).
Products and sums are grouped as in ITK, since the sign of a flat area's round-off decides its bin.
"""

import math
from dataclasses import dataclass

import numpy as np

from analysis.volume import Array

# Each curve is the sum of two damped waves, (a cos(frequency x) + b sin(frequency x)) exp(decay x).
_FREQUENCIES, _DECAYS = (0.6681, 2.0787), (-1.3932, -1.3732)
_BELL = (1.3530, 1.8151, -0.3531, 0.0902)
_CURVATURE = (-1.3563, 5.2318, 0.3446, -2.2355)


@dataclass(frozen=True)
class Recursion:
    """Weights of four samples for the sweep in each direction, and of the four outputs before."""

    forward: Array
    backward: Array
    feedback: Array

    @classmethod
    def symmetric(cls, forward: Array, denominator: Array) -> "Recursion":
        feedback = denominator[1:]
        return cls(forward, np.append(forward[1:], 0) - feedback * forward[0], feedback)

    def settled(self, weights: Array) -> Array:
        """What stands in for `feedback` beyond the line, where the end sample has repeated for ever."""
        return self.feedback * _moment(weights, 0) / _moment(np.append(1, self.feedback), 0)


def smoothing(sigma: float, spacing: float) -> Recursion:
    """Leaves a constant as it is."""
    bell, denominator = _polynomials(_BELL, sigma / spacing)
    area = 2 * _moment(bell, 0) / _moment(denominator, 0) - bell[0]
    return Recursion.symmetric(bell * (1 / area), denominator)


def second_derivative(sigma: float, spacing: float) -> Recursion:
    """By the voxel, not the millimetre, and times sigma squared so that scales compare."""
    bell, denominator = _polynomials(_BELL, sigma / spacing)
    curve, _ = _polynomials(_CURVATURE, sigma / spacing)
    d0, d1, d2 = (_moment(denominator, power) for power in range(3))
    # This much of the bell cancels the response to a constant.
    share = -(2 * _moment(curve, 0) - d0 * curve[0]) / (2 * _moment(bell, 0) - d0 * bell[0])
    n0, n1, n2 = (_moment(curve, power) + share * _moment(bell, power) for power in range(3))
    to_parabola = (n2 * d0 * d0 - d2 * n0 * d0 - 2 * n1 * d1 * d0 + 2 * d1 * d1 * n0) / (d0 * d0 * d0)
    return Recursion.symmetric((curve + share * bell) * (sigma * sigma / to_parabola), denominator)


def _polynomials(amplitudes: tuple[float, float, float, float], voxels: float) -> tuple[Array, Array]:
    """Numerator and denominator of the z-transform of one side of a curve whose sigma is `voxels`."""
    a1, b1, a2, b2 = amplitudes
    s1, s2 = (math.sin(frequency / voxels) for frequency in _FREQUENCIES)
    c1, c2 = (math.cos(frequency / voxels) for frequency in _FREQUENCIES)
    e1, e2 = (math.exp(decay / voxels) for decay in _DECAYS)
    numerator = [
        a1 + a2,
        e2 * (b2 * s2 - (a2 + 2 * a1) * c2) + e1 * (b1 * s1 - (a1 + 2 * a2) * c1),
        ((a1 + a2) * c2 * c1 - (b1 * c2 * s1 + b2 * c1 * s2)) * (2 * e1 * e2) + (a2 * e1 * e1 + a1 * e2 * e2),
        e2 * e1 * e1 * (b2 * s2 - a2 * c2) + e1 * e2 * e2 * (b1 * s1 - a1 * c1),
    ]
    denominator = [
        1,
        -2 * (e2 * c2 + e1 * c1),
        4 * c2 * c1 * e1 * e2 + (e1 * e1 + e2 * e2),
        -2 * c1 * e1 * e2 * e2 - 2 * c2 * e2 * e1 * e1,
        e1 * e1 * e2 * e2,
    ]
    return np.array(numerator), np.array(denominator)


def _moment(weights: Array, power: int) -> float:
    # From left to right, which `sum` does not promise.
    return float((weights * np.arange(len(weights)) ** power).cumsum()[-1])
