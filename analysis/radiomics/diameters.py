"""The greatest distances between a mesh's vertices, searched among the corners of convex hulls alone."""

import numpy as np

from analysis.jit import kernel
from analysis.volume import Array


def diameters(vertices: Array, step: Array) -> tuple[list[float], float]:
    """The widest within any plane across each axis, and the widest of all.

    `vertices` are whole numbers of `step`, so the hulls are exact.
    """
    in_plane = []
    hulls_joined = np.zeros(len(vertices), np.int64)
    for axes in ([0, 1, 2], [1, 2, 0], [2, 0, 1]):
        points = vertices.take(axes, axis=1)
        corners = _hull_corners(points)
        hulls_joined[corners] += 1
        in_plane.append(_widest(points[corners] * step[axes], True))
    # A corner of the solid hull is a corner in each of the three planes through it.
    return in_plane, _widest(np.ascontiguousarray(vertices[hulls_joined == 3] * step), False)


@kernel
def _hull_corners(points: Array) -> Array:
    """Rows of (plane, u, v) that are corners of their plane's hull, plane by plane: Andrew's monotone chain."""
    # Only the least and the greatest v of each u can be a corner.
    ends = np.full((points[:, 0].max() + 1, 2, points[:, 1].max() + 1), -1, np.int32)
    for new in range(len(points)):
        for side, sign in enumerate((1, -1)):
            old = ends[points[new, 0], side, points[new, 1]]
            if old < 0 or sign * (points[old, 2] - points[new, 2]) > 0:
                ends[points[new, 0], side, points[new, 1]] = new
    chain, length = np.empty(2 * len(points), np.int64), 0
    for plane in range(len(ends)):
        for side, sign in enumerate((1, -1)):
            start = length
            for new in ends[plane, side]:
                if new < 0:
                    continue
                while length - start >= 2:
                    old, last = chain[length - 2], chain[length - 1]
                    left = (points[last, 1] - points[old, 1]) * (points[new, 2] - points[old, 2])
                    right = (points[last, 2] - points[old, 2]) * (points[new, 1] - points[old, 1])
                    if sign * (left - right) > 0:
                        break
                    length -= 1
                chain[length] = new
                length += 1
    return chain[:length]


@kernel
def _widest(points: Array, same_plane: bool) -> float:
    best = 0.0
    for i in range(len(points)):
        for j in range(i + 1, len(points)):
            a, b, c = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            if same_plane and a != 0:
                break
            best = max(best, a * a + b * b + c * c)
    return float(np.sqrt(best))
