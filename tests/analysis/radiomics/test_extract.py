import math

import numpy as np
import pytest

from analysis.radiomics.extract import extract
from analysis.radiomics.settings import Engine, Settings
from analysis.volume import Volume
from tests.analysis.radiomics.cases import ALL, assert_same, mask_at, measure, noise, pyradiomics, scattered


@pytest.mark.parametrize("engine", Engine)
def test_absent_and_vanished_labels_are_missing(engine):
    if engine is Engine.PYRADIOMICS:
        pyradiomics()
    image = noise((20, 20, 20), spacing=(1, 1, 1))
    mask = mask_at(image, np.s_[8:18, 8:18, 8:18])
    mask.array[:2, :2, :2] = 2
    found = extract(image, mask, {3: ALL, 2: ALL, 1: ALL}, Settings(spacing=5), engine)
    assert list(found) == [3, 2, 1]
    assert found[1]["original_shape_VoxelVolume"] == 1000
    for label in (2, 3):
        assert tuple(found[label]) == ALL
        assert all(math.isnan(value) for value in found[label].values())


def test_each_feature_alone_equals_itself_among_all():
    image = noise((7, 8, 9))
    mask = scattered(image, 0.7)
    everything = measure(image, mask)
    for name in ALL[::7]:
        assert measure(image, mask, [name]) == {name: everything[name]}


def test_order_is_the_callers_and_values_are_plain_floats():
    image = noise((7, 8, 9))
    found = measure(image, scattered(image, 0.7), ALL[::-1])
    assert tuple(found) == ALL[::-1]
    assert {type(value) for value in found.values()} == {float}
    assert measure(image, scattered(image, 0.7), []) == {}


@pytest.mark.parametrize("spacing", [None, 1])
def test_labels_together_equal_labels_apart(spacing):
    image = noise((12, 40, 40))
    mask = mask_at(image, np.s_[1:4, 2:12, 3:11])
    mask.array[7:, 25:, 22:38] = 2
    mask.array[5:8, 14:20, 18:21] = 200
    together = extract(image, mask, dict.fromkeys((1, 2, 200), ALL), Settings(spacing=spacing))
    for label, found in together.items():
        assert found == measure(image, mask, label=label, spacing=spacing)


@pytest.mark.parametrize("spacing", [None, 1])
def test_strided_read_only_arrays(spacing):
    image = noise((7, 8, 9))
    mask = scattered(image, 0.7)
    awkward = [Volume(np.asfortranarray(one.array[::-1])[::-1], one.affine) for one in (image, mask)]
    for volume in awkward:
        volume.array.flags.writeable = False
    assert_same(measure(*awkward, spacing=spacing), measure(image, mask, spacing=spacing))
