"""Features of a region's form, whatever its values."""

import numpy as np

from analysis.radiomics.diameters import diameters
from analysis.radiomics.mesh import mesh_of
from analysis.radiomics.region import Region
from analysis.volume import Array


def shape_features(region: Region, spacing: Array) -> dict[str, float]:
    mesh = mesh_of(region.inside, spacing)
    (in_slice, in_column, in_row), widest = diameters(mesh.vertices, spacing / 2)
    least, minor, major = 4 * np.sqrt(_principal_variances(region, spacing))
    return {
        "Elongation": minor / major if major else np.nan,
        "Flatness": least / major if major else np.nan,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": in_column,
        "Maximum2DDiameterRow": in_row,
        "Maximum2DDiameterSlice": in_slice,
        "Maximum3DDiameter": widest,
        "MeshVolume": mesh.volume,
        "MinorAxisLength": minor,
        "Sphericity": np.cbrt(36 * np.pi * mesh.volume**2) / mesh.area,
        "SurfaceArea": mesh.area,
        "SurfaceVolumeRatio": mesh.area / mesh.volume if mesh.volume else np.nan,
        "VoxelVolume": region.voxels * spacing.prod(),
    }


def _principal_variances(region: Region, spacing: Array) -> Array:
    """Ascending eigenvalues of the covariance of the voxels' centres, summed a span at a time."""
    start, stop = region.spans.T
    length = stop - start
    row, column = np.divmod(start, region.inside.shape[2])
    slice_ = np.repeat(np.arange(len(region.inside)), np.diff(region.first_span))
    centres = np.array([slice_, row, column + (length - 1) / 2])
    centres -= (centres * length).sum(axis=1, keepdims=True) / region.voxels
    scatter = np.einsum("in,jn->ij", centres * length, centres)
    scatter[2, 2] += (length * (length**2 - 1)).sum() / 12
    variances = np.linalg.eigvalsh(scatter * np.outer(spacing, spacing) / region.voxels)
    return variances if variances[0] > 1e-8 * variances[-1] else _flat_variances(region, spacing)


def _flat_variances(region: Region, spacing: Array) -> Array:
    """Across a flat region the variance is round-off, which a root magnifies; so sum as pyradiomics does."""
    centres = np.array(np.nonzero(region.inside)) * spacing[:, None]
    centres = (centres - centres.mean(axis=1, keepdims=True)) / np.sqrt(region.voxels)
    return np.sort(np.linalg.eigvals(centres.copy() @ centres.T).real).clip(min=0)
