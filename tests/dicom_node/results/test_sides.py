"""The summary prints an R at the left of each view."""

import numpy as np
import pytest

from analysis.volume import Volume
from dicom_node.results.views import axial_view, coronal_view


@pytest.mark.parametrize("view", [axial_view, coronal_view])
def test_the_patients_right_is_on_the_left_with_the_front_or_the_head_at_the_top(view):
    image = Volume.axial(np.zeros((20, 20, 20), np.int16), (2, 2, 2))
    regions, head_front_right = np.zeros((20, 20, 20), np.uint8), np.s_[10:, :10, :10]
    image.array[head_front_right], regions[head_front_right] = 200, 1
    picture = np.asarray(view(image, image.with_array(regions), 15 if view is axial_view else 5, (40, 40)))
    red, _, blue = picture[10::20, 10::20].transpose(2, 0, 1)
    assert (blue > 150).tolist() == (red > blue).tolist() == [[True, False], [False, False]]
