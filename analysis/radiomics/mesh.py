"""The marching-cubes surface of a mask: its area, its volume and its vertices."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from skimage.measure import marching_cubes

from analysis.volume import Array

_MOST_TRIANGLES = 5


@dataclass(frozen=True)
class Mesh:
    """`vertices` are in half voxels, which makes them whole numbers."""

    area: float
    volume: float
    vertices: Array


def mesh_of(inside: Array, spacing: Array) -> Mesh:
    """`inside` needs an empty rim."""
    # Bit 4z + 2y + x of a cube's case says whether its corner (z, y, x) is inside.
    cases = inside.view(np.uint8)
    cases = cases[:, :, :-1] + cases[:, :, 1:] * np.uint8(2)
    cases = cases[:, :-1] + cases[:, 1:] * np.uint8(4)
    cases = cases[:-1] + cases[1:] * np.uint8(16)
    cut = np.flatnonzero((cases != 0) & (cases != 255))
    case, corner = cases.ravel()[cut], np.array(np.unravel_index(cut, cases.shape))

    a, b, c = (_triangles() * spacing).transpose(2, 0, 1, 3)
    normals = np.cross(b - a, c - a)
    cubes = np.bincount(case, minlength=256)
    # Each triangle makes a tetrahedron with the origin, whose volume is linear in the cube's position.
    position = np.column_stack([np.bincount(case, along, minlength=256) for along in corner]) * spacing
    volume = (normals * (a * cubes[:, None, None] + position[:, None])).sum() / 6
    area = cubes @ np.linalg.norm(normals, axis=2).sum(axis=1) / 2

    # Every cut edge starts at the first corner of exactly one cube.
    vertices = [
        2 * corner[:, (case ^ case >> far_corner) & 1 == 1] + half_step[:, None]
        for far_corner, half_step in zip((4, 2, 1), np.eye(3, dtype=np.int64), strict=True)
    ]
    return Mesh(float(area), float(volume), np.concatenate(vertices, axis=1).T)


@cache
def _triangles() -> Array:
    """Corners by [case, triangle, corner, axis], anticlockwise from outside; unused triangles are points.

    pyradiomics follows the classic table where corner (1, 1, 0) is outside, and otherwise turns the
    complement's triangles over. That leaves gaps where voxels meet only at an edge, so the volume of a
    scattered mask depends on the origin, which is the corner of the rim, and can even be zero.
    """
    table = np.zeros((256, _MOST_TRIANGLES, 3, 3))
    for case in range(1, 256):
        if not case & 1 << 6:
            cube = (case >> np.arange(8) & 1).reshape(2, 2, 2)
            vertices, faces, _, _ = marching_cubes(  # type: ignore[no-untyped-call, unused-ignore]
                cube, 0.5, method="lorensen", gradient_direction="ascent"
            )
            table[case, : len(faces)] = vertices[faces]
            table[255 - case] = table[case, :, ::-1]
    return table
