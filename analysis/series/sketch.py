"""A rough volume from a damaged series: enough to tell what it shows, never enough to measure."""

import numpy as np

from analysis.errors import Declined
from analysis.orientation import Turn
from analysis.series.frames import Frame
from analysis.series.pixels import read_pixels
from analysis.volume import Array, Volume

STEP_MM = 6.0
MOST_PLANES = 400


def sketch(frames: list[Frame]) -> Volume:
    """Every 6 mm, the nearest frame that can be read. `frames` are in order along their normal."""
    first = frames[len(frames) // 2]
    alike = [frame for frame in frames if frame.shape == first.shape]
    heights = np.array([frame.position @ first.normal for frame in alike])
    levels = heights[0] + STEP_MM * np.arange(min((heights[-1] - heights[0]) // STEP_MM + 1, MOST_PLANES))
    planes: dict[int, Array] = {}
    problem = Declined("none of its images can be read")
    for index in np.unique(np.abs(heights - levels[:, None]).argmin(axis=1)).tolist():
        try:
            planes[index] = read_pixels([alike[index]])[0]
        except Declined as error:
            problem = error
    if not planes:
        raise problem
    readable = np.array(list(planes))
    nearest = readable[np.abs(heights[readable] - levels[:, None]).argmin(axis=1)]
    affine = np.eye(4)
    affine[:3] = np.column_stack([first.normal * STEP_MM, *first.pixel_steps, alike[0].position])
    stored = Volume(np.stack([planes[index] for index in nearest]), affine)
    return Turn.to_standard(stored).apply(stored)
