"""Reasons to decline an input, the same for both engines."""

import numpy as np

from analysis.errors import Declined
from analysis.volume import Array, Volume

# Co-occurrence matrices grow with the square of this. At 25 HU a bin, CT needs under 500 in any band.
# The sweeps count in 16 bits, which must hold 28 times this, and this plus the longest run.
MAX_BINS, LONGEST_AXIS = 2048, 60_000
GRID_TOLERANCE_MM = 1e-3


def check_pixel_type(image: Volume) -> None:
    array = image.array
    if array.ndim != 3 or not (array.dtype.kind in "iu" or array.dtype in (np.float32, np.float64)):
        raise Declined(
            f"features need a 3D image of integers, float32 or float64, not {array.ndim}D {array.dtype}"
        )
    if max(array.shape) > LONGEST_AXIS:
        raise Declined(
            f"the image's shape is {array.shape}; the limit is {LONGEST_AXIS:,} voxels along an axis"
        )


def check_same_grid(image: Volume, mask: Volume) -> None:
    if image.array.shape != mask.array.shape:
        raise Declined(f"the mask's shape {mask.array.shape} is not the image's {image.array.shape}")
    for what, of_image, of_mask in (
        ("spacing", image.spacing, mask.spacing),
        ("axes", image.affine[:3, :3].T, mask.affine[:3, :3].T),
        ("origin", image.affine[:3, 3], mask.affine[:3, 3]),
    ):
        if not np.allclose(of_image, of_mask, rtol=0, atol=GRID_TOLERANCE_MM):
            raise Declined(
                f"the mask is not on the image's grid: {what} {of_mask.round(4).tolist()} "
                f"against the image's {of_image.round(4).tolist()}"
            )


def check_resamplable(pixels: Array) -> None:
    # ITK's B-spline reads outside such an image, so there are no reference values to hold either engine to.
    if 2 in pixels.shape:
        raise Declined(f"an image of shape {pixels.shape} cannot be resampled: one axis has only two voxels")
    # A B-spline's prefilter is recursive, so it carries one bad pixel to all the others.
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise Declined("the image has non-finite pixels, which resampling would spread into every region")


def check_range(lowest: float, highest: float, bin_width: float, label: int, image: str) -> None:
    """`lowest` and `highest` are the extremes of one image inside one region."""
    if not (np.isfinite(lowest) and np.isfinite(highest)):
        raise Declined(f"non-finite pixels reach label {label} in the {image} image")
    if highest // bin_width - lowest // bin_width >= MAX_BINS:
        raise Declined(
            f"label {label} spans {lowest:g} to {highest:g} in the {image} image, which is more than "
            f"{MAX_BINS} bins of width {bin_width:g}; choose a wider bin"
        )
