from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.orientation import Turn
from analysis.volume import Volume
from tests.support.scans import stored_otherwise


@given(st.sets(st.integers(0, 2)), st.sampled_from(list(permutations(range(3)))))
def test_any_storage_turns_to_the_same_volume_and_back(flips, order):
    standard = Volume.axial(np.arange(60).reshape(3, 4, 5), (5.0, 2.0, 1.0))
    flipped = stored_otherwise(standard, tuple(flips))
    stored = Volume(flipped.array.transpose(order), flipped.affine[:, [*order, 3]])
    turn = Turn.to_standard(stored)
    turned = turn.apply(stored)
    np.testing.assert_array_equal(turned.array, standard.array)
    np.testing.assert_allclose(turned.affine, standard.affine, atol=1e-12)
    np.testing.assert_array_equal(turn.undo(turned.array), stored.array)


def test_simpleitk_places_a_voxel_where_we_do():
    volume = stored_otherwise(Volume.axial(np.zeros((3, 4, 5), np.int16), (5.0, 2.0, 1.0)), (0, 1), swap=True)
    image = volume.to_sitk()
    np.testing.assert_allclose(
        image.TransformIndexToPhysicalPoint((3, 1, 2)), (volume.affine @ [2, 1, 3, 1])[:3]
    )
    np.testing.assert_allclose(Volume.from_sitk(image).affine, volume.affine)
