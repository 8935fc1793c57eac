"""Putting MR intensities, which have no unit, on one scale."""

from collections.abc import Sequence

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array, Volume

UNENHANCED_LIVER = 1000.0
# Our own wide bounds on a later phase against the unenhanced liver. An agent never darkens it on T1.
DARKEST, BRIGHTEST = 0.85, 4.0


def normalised(images: Sequence[Volume], liver: Sequence[Array]) -> list[Volume]:
    """The phases of one study, unenhanced first and each with its liver mask, as float32 on one scale.

    Every phase is multiplied by the one factor that brings the median of the unenhanced liver to 1000, and
    nothing is subtracted. So the scanner's gain cancels, a liver at 1600 has enhanced by 60%, and a bin width
    of 25 is 2.5% of the unenhanced liver: some 20 to 60 grey levels. The rule takes it that the scanner kept
    its gain from phase to phase, as it does within a dynamic series, and declines a study that shows otherwise.
    """
    medians = [_median(image, mask) for image, mask in zip(images, liver, strict=True)]
    if odd := [ratio for ratio in np.divide(medians, medians[0]) if not DARKEST <= ratio <= BRIGHTEST]:
        raise Declined(
            f"in one phase the liver is {odd[0]:.2g} times as bright as without contrast, "
            "so the scanner's gain seems to have changed"
        )
    factor = np.float32(UNENHANCED_LIVER / medians[0])
    return [image.with_array(np.multiply(image.array, factor, dtype=np.float32)) for image in images]


def _median(image: Volume, liver: Array) -> float:
    if liver.shape != image.array.shape:
        raise ValueError(f"the liver mask's shape is {liver.shape}, but its image's is {image.array.shape}")
    values = image.array[liver.astype(bool, copy=False)]
    median = float(np.median(values)) if values.size else 0.0
    if not 0 < median < np.inf:
        raise Declined("a phase has no signal in the liver, so its intensities cannot be normalised")
    return median
