import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from analysis.organs import Organ
from analysis.regions.derive import derive_regions
from analysis.regions.islands import drop_islands
from analysis.regions.names import Region
from analysis.volume import Volume


def labels_with(*blocks, spacing=(2.0, 2.0, 2.0)):
    array = np.zeros((60, 40, 40), np.uint8)
    for organ, where in blocks:
        array[where] = organ
    return Volume.axial(array, spacing)


def levels_of(outlines, region):
    found = np.flatnonzero((outlines.regions.array == region.number).any(axis=(1, 2)))
    return (found[0], found[-1]) if found.size else None


@given(st.tuples(*[st.sampled_from([0.7, 1.5, 2.0, 5.0])] * 3))
def test_perihepatic_bowel_is_what_lies_within_30_mm_of_the_liver(spacing):
    labels = labels_with(
        (Organ.COLON, np.s_[:, :, 20:24]), (Organ.LIVER, np.s_[20:25, 5:9, 14:18]), spacing=spacing
    )
    colon = labels.array == Organ.COLON
    distances, _ = KDTree(np.argwhere(labels.array == Organ.LIVER) * spacing).query(
        np.argwhere(colon) * spacing
    )
    near = derive_regions(labels).regions.array[colon] == Region.PERIHEPATIC_COLON.number
    np.testing.assert_array_equal(near, distances <= 30.001)


def test_vena_cava_and_aorta_count_only_at_the_livers_levels():
    outlines = derive_regions(
        labels_with(
            (Organ.LIVER, np.s_[20:30, :9, :9]),
            (Organ.INFERIOR_VENA_CAVA, np.s_[:, 20, 20]),
            (Organ.AORTA, np.s_[:, 25, 25]),
        )
    )
    assert levels_of(outlines, Region.INFERIOR_VENA_CAVA) == (20, 29)
    assert outlines.aorta.sum() == 10


@pytest.mark.parametrize(
    ("esophagus_from", "junction", "stomach"),
    [(30, (20, 40), (0, 19)), (33, (23, 43), (0, 22)), (36, None, (0, 29))],
)
def test_the_junction_is_20_mm_around_the_meeting_and_the_stomach_the_rest(esophagus_from, junction, stomach):
    tube = labels_with((Organ.STOMACH, np.s_[:30, 9, 9]), (Organ.ESOPHAGUS, np.s_[esophagus_from:, 9, 9]))
    outlines = derive_regions(tube)
    assert levels_of(outlines, Region.ESOPHAGOGASTRIC_JUNCTION) == junction
    assert levels_of(outlines, Region.STOMACH) == stomach


def test_islands_go_and_true_pieces_stay():
    true = [
        (Organ.LIVER, np.s_[:10, :10, :10]),
        (Organ.LIVER, np.s_[13:18, :10, :10]),
        (Organ.COLON, np.s_[:6, 30:36, 30:36]),
        (Organ.COLON, np.s_[50:, 30:, 30:]),
    ]
    stray = [
        (Organ.LIVER, np.s_[50:58, :8, :8]),  # sizeable, but far
        (Organ.LIVER, np.s_[:2, 12:14, :2]),  # near, but tiny
        (Organ.COLON, np.s_[30:32, 20:22, 20:22]),
        (10, np.s_[30:40, :10, 30:]),  # a lung lobe
    ]
    np.testing.assert_array_equal(drop_islands(labels_with(*true, *stray)).array, labels_with(*true).array)
