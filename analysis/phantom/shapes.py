"""Smooth solids as fields: roughly the millimetres to the surface, negative inside."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline

from analysis.volume import Array, Box

# A field is computed this far beyond its surface, which is as far as a neighbour can feel it.
REACH_MM = 9.0
FAR_MM = 99.0


@dataclass(frozen=True)
class Grid:
    """Ascending coordinates towards the left (x), back (y) and head (z), shaped to broadcast."""

    x: Array
    y: Array
    z: Array

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.z.size, self.y.size, self.x.size

    def box(self, low: ArrayLike, high: ArrayLike) -> Box:
        """The voxels between two (x, y, z) corners."""
        limits = np.transpose([low, high])
        sides = zip((self.x, self.y, self.z), limits, strict=True)
        return tuple(slice(*axis.ravel().searchsorted(ends).tolist()) for axis, ends in sides)[::-1]

    def crop(self, box: Box) -> "Grid":
        return Grid(self.x[:, :, box[2]], self.y[:, box[1]], self.z[box[0]])


@dataclass(frozen=True)
class Solid:
    """A field over one box of a grid."""

    box: Box
    field: Array


def smooth_max(first: Array, second: Array, blend: float) -> Array:
    """The intersection of two fields, its edge rounded over `blend` millimetres."""
    overlap = np.maximum(blend - np.abs(first - second), 0)
    return np.asarray(np.maximum(first, second) + overlap * overlap / (4 * blend))


def smooth_min(first: Array, second: Array, blend: float) -> Array:
    """The union of two fields, its crease filled over `blend` millimetres."""
    return -smooth_max(-first, -second, blend)


def ellipsoid_field(grid: Grid, centre: ArrayLike, radii: ArrayLike, lean: float = 0.0) -> Array:
    """`lean` is how many millimetres the long axis moves to the left for each one towards the head."""
    x, y, z = np.asarray(centre).tolist()
    width, depth, height = np.asarray(radii).tolist()
    coronal = ((grid.x - x - lean * (grid.z - z)) / width) ** 2 + ((grid.z - z) / height) ** 2
    return np.asarray((np.sqrt(coronal + ((grid.y - y) / depth) ** 2) - 1) * min(width, depth, height))


def ellipsoid(grid: Grid, centre: ArrayLike, radii: ArrayLike, lean: float = 0.0) -> Solid:
    extent = np.asarray(radii, dtype=float) * (1 + REACH_MM / np.min(radii))
    extent[0] += abs(lean) * extent[2]
    box = grid.box(np.subtract(centre, extent), np.add(centre, extent))
    return Solid(box, ellipsoid_field(grid.crop(box), centre, radii, lean))


def tube(grid: Grid, knots: Array, folds: float = 0.0) -> Solid:
    """A tube along a spline through rows of (x, y, z, radius); `folds` pinches it as haustra do."""
    along = np.r_[0, np.linalg.norm(np.diff(knots[:, :3], axis=0), axis=1).cumsum()]
    stations = np.linspace(0, along[-1], int(along[-1] / 11) + 2)
    path = make_interp_spline(along, knots, k=min(2, len(knots) - 1))(stations)
    path[::2, 3] *= 1 - folds

    box = _around(grid, path)
    local = grid.crop(box)
    field = np.full(local.shape, FAR_MM, dtype=np.float32)
    for start, end in pairwise(path):
        part = _around(local, np.array([start, end]))
        np.minimum(field[part], _capsule(local.crop(part), start, end), out=field[part])
    return Solid(box, field)


def random_field(grid: Grid, rng: np.random.Generator, grain: float) -> Array:
    """Smooth noise of about unit deviation, with blobs `grain` millimetres wide on any grid."""
    nodes = 24
    lattice = rng.standard_normal((nodes, nodes, nodes), dtype=np.float32)
    for axis in (grid.z, grid.y, grid.x):
        offset = (axis.reshape(-1, 1) / grain - np.arange(nodes) + nodes / 2) % nodes - nodes / 2
        weights = np.exp(-2 * np.minimum(offset**2, 16))
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        lattice = np.einsum("i...,ji->...j", lattice, weights.astype(np.float32), order="C")
    return lattice


def _around(grid: Grid, path: Array) -> Box:
    reach = path[:, 3:] + REACH_MM
    return grid.box((path[:, :3] - reach).min(axis=0), (path[:, :3] + reach).max(axis=0))


def _capsule(grid: Grid, start: Array, end: Array) -> Array:
    x0, y0, z0, radius = start.tolist()
    dx, dy, dz, widening = (end - start).tolist()
    x, y, z = grid.x - x0, grid.y - y0, grid.z - z0
    share = ((x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz)).clip(0, 1)
    distance = np.sqrt((x - share * dx) ** 2 + (y - share * dy) ** 2 + (z - share * dz) ** 2)
    return np.asarray(distance - radius - share * widening)
