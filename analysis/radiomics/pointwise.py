"""Images that remap each pixel alone, scaled so that the largest magnitude in the whole image is kept."""

from collections.abc import Callable

import numpy as np

from analysis.volume import Array


def _logarithm(values: Array, peak: np.float64) -> Array:
    return np.asarray(np.copysign(np.log(np.abs(values) + 1), values) * (peak / np.log(peak + 1)))


_MAPS: dict[str, Callable[[Array, np.float64], Array]] = {
    "logarithm": _logarithm,
    "exponential": lambda values, peak: np.exp(np.log(peak) / peak * values),
    "square": lambda values, peak: np.square(1 / np.sqrt(peak) * values),
    "squareroot": lambda values, peak: np.copysign(np.sqrt(np.abs(values) * peak), values),
}


def peak_of(pixels: Array) -> np.float64:
    # The most negative integer of a type has no magnitude in that type.
    return np.float64(np.abs([float(pixels.min()), float(pixels.max())]).max())


def remap(name: str, values: Array, peak: np.float64) -> Array:
    # A blank image has no scale. The NaN that comes of it is declined with the other non-finite values.
    with np.errstate(all="ignore"):
        return _MAPS[name](values.astype(np.float64), peak)
