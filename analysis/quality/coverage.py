"""Whether the edge of the scan cuts a region."""

import numpy as np

from analysis.masks import bounding_box
from analysis.volume import Array, Box, Volume

# Outlines are drawn at 1.5 mm, so one that ends this close to the edge may go on beyond it.
EDGE_MM = 2.0
# Pixels outside the reconstructed circle hold this or less, with or without a padding tag.
UNSEEN_HU = -1000


def is_whole(image: Volume, mask: Array) -> bool:
    """Whether a mask on the image's grid holds anything, and the edge of the scan cuts none of it."""
    box = bounding_box(mask)
    return box is not None and not is_cut(image, box, mask[box])


def is_cut(image: Volume, box: Box, mask: Array) -> bool:
    """`mask` is a region inside its bounding `box` on `image`, which is in the standard orientation."""
    reach = np.maximum(EDGE_MM // image.spacing, 1)
    if box[0].start < reach[0] or box[0].stop > image.array.shape[0] - reach[0]:
        return True
    # Skin and fat lie between any organ and the air. One that starts or ends a row or a column of what
    # was seen therefore lies on the border of the image or of the reconstructed circle.
    for axis in (1, 2):
        lines = tuple(slice(None) if i == axis else side for i, side in enumerate(box))
        seen = image.array[lines] > UNSEEN_HU
        start = box[axis].start + mask.argmax(axis)
        stop = box[axis].stop - np.flip(mask, axis).argmax(axis)
        before = start - seen.argmax(axis)
        after = seen.shape[axis] - np.flip(seen, axis).argmax(axis) - stop
        if (np.minimum(before, after)[mask.any(axis)] < reach[axis]).any():
            return True
    return False
