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
    size = vertices.max(axis=0) + 1
    for axis in range(3):
        axes = np.roll(np.arange(3), -axis)
        order = np.argsort(np.ravel_multi_index(tuple(vertices.T[axes]), size[axes]))
        points = np.ascontiguousarray(vertices[order][:, axes])
        on_hull = np.zeros(len(points), np.bool_)
        _mark_hulls(points, np.empty(len(points), np.int64), on_hull)
        hulls_joined[order[on_hull]] += 1
        in_plane.append(_widest(points[on_hull] * step[axes], True))
    # A corner of the solid hull is a corner in each of the three planes through it.
    return in_plane, _widest(np.ascontiguousarray(vertices[hulls_joined == 3] * step), False)


@kernel
def _mark_hulls(points: Array, chain: Array, on_hull: Array) -> None:
    """Andrew's monotone chain over sorted rows of (plane, u, v), once for each side of each plane's hull."""
    for side in (1, -1):
        length = plane_start = 0
        for new in range(len(points)):
            if new and points[new, 0] != points[new - 1, 0]:
                plane_start = length
            while length - plane_start >= 2:
                old, last = chain[length - 2], chain[length - 1]
                left = (points[last, 1] - points[old, 1]) * (points[new, 2] - points[old, 2])
                right = (points[last, 2] - points[old, 2]) * (points[new, 1] - points[old, 1])
                if side * (left - right) > 0:
                    break
                length -= 1
            chain[length] = new
            length += 1
        for link in range(length):
            on_hull[chain[link]] = True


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
