"""The search for the rigid move that lays one phase over another, and how well their edges then agree."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from analysis.masks import bounding_box, widen, within
from analysis.volume import Array, Volume

WORKING_MM = 3.0
# The liver's outline says most about where it lies, so its surroundings count too.
MARGIN_MM = 10.0
SHRINK_FACTORS = [4, 2, 1]
SMOOTHING_MM = [6.0, 3.0, 0.0]
MOST_SAMPLES = 30_000
SEED = 1


def resampled(image: Volume, grid: Volume, move: sitk.Transform, outside: float = 0.0) -> Array:
    """`move` takes a point of `grid` to the same point of `image`. Nearest neighbour unless it is float32."""
    how = sitk.sitkLinear if image.array.dtype == np.float32 else sitk.sitkNearestNeighbor
    # A single voxel carries the geometry, so that the grid's own pixels are not copied.
    place = grid.with_array(np.zeros((1, 1, 1), np.uint8)).to_sitk()
    geometry = place.GetOrigin(), place.GetSpacing(), place.GetDirection()
    size = grid.array.shape[::-1]
    return Volume.from_sitk(sitk.Resample(image.to_sitk(), size, move, how, *geometry, outside)).array


def coarse(image: Volume) -> Volume:
    """Blocks averaged to about the working size, then blurred to it, so that any two grids look alike."""
    factors = np.clip((WORKING_MM + 1e-3) // image.spacing, 1, image.array.shape).astype(int)
    blocks = Volume.from_sitk(sitk.BinShrink(image.to_sitk(), factors[::-1].tolist()))
    return blocks.with_array(ndimage.gaussian_filter(blocks.array.astype(np.float32), 2 / blocks.spacing))


def surroundings(fixed: Volume, focus: Volume) -> tuple[Volume, Array]:
    """The part of a coarse image around the focus, and the voxels of it that count."""
    inside = resampled(focus, fixed, sitk.Transform()) > 0
    box = widen(bounding_box(inside) or (), 2 * MARGIN_MM, fixed)
    return fixed.crop(box), within(inside[box], MARGIN_MM, fixed.spacing)


def search(fixed: Volume, moving: Volume, zone: Array, centre: Array) -> sitk.Euler3DTransform:
    """Starts from the scanner's own coordinates. SimpleITK raises RuntimeError if the scans slide apart."""
    slide = sitk.TranslationTransform(3)
    # Free to turn from the start, it would trade a long slide for a false turn.
    _optimise(slide, fixed, moving, zone, slice(0, 2))
    move = sitk.Euler3DTransform(centre.tolist(), 0, 0, 0, slide.GetOffset())
    _optimise(move, fixed, moving, zone, slice(1, None))
    return move


def edge_agreement(fixed: Volume, moved: Array, zone: Array) -> float:
    """1 where edges lie in the same places and face the same way, about 0 for unrelated images.

    `moved` is NaN where it has no pixels. Only directions are compared, since contrast changes the strengths.
    """
    first, second = (np.array(np.gradient(one, *fixed.spacing))[:, zone] for one in (fixed.array, moved))
    lengths = np.linalg.norm([first, second], axis=1)
    known = np.isfinite(lengths[1])
    if not known.any():
        return 0.0
    # The weaker gradients are noise, or vessels that only one phase shows.
    edges = known & (lengths[0] >= np.percentile(lengths[0][known], 70))
    return float(np.mean((first * second).sum(axis=0)[edges] / (lengths.prod(axis=0)[edges] + 1e-12)))


def _optimise(move: sitk.Transform, fixed: Volume, moving: Volume, zone: Array, levels: slice) -> None:
    method = sitk.ImageRegistrationMethod()
    # Sums split between threads round differently for each number of them.
    method.SetNumberOfThreads(1)
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(48)
    method.SetMetricFixedMask(fixed.with_array(zone.astype(np.uint8)).to_sitk())
    method.SetMetricSamplingStrategy(method.RANDOM)
    voxels = int(zone.sum())
    shares = [min(MOST_SAMPLES * factor**3 / voxels, 1.0) for factor in SHRINK_FACTORS[levels]]
    method.SetMetricSamplingPercentagePerLevel(shares, SEED)
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetShrinkFactorsPerLevel(SHRINK_FACTORS[levels])
    method.SetSmoothingSigmasPerLevel(SMOOTHING_MM[levels])
    method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.03, 60, gradientMagnitudeTolerance=1e-8)
    # A radian moves the liver's surface by about this many millimetres.
    method.SetOptimizerScales([70.0**2] * (move.GetNumberOfParameters() - 3) + [1.0] * 3)
    method.SetInitialTransform(move, inPlace=True)
    method.Execute(fixed.to_sitk(), moving.to_sitk())
