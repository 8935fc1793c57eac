import numpy as np
import pytest

from analysis.radiomics import glcm
from analysis.radiomics.statistics import EPSILON
from tests.analysis.radiomics.cases import ORIGINAL, assert_same, mask_at, measure, noise


def test_directions_in_batches_give_the_same(monkeypatch):
    image = noise((8, 8, 8))
    whole = measure(image, mask_at(image, ...), ORIGINAL)
    monkeypatch.setattr(glcm, "_BATCH_CELLS", 1)
    assert_same(measure(image, mask_at(image, ...), ORIGINAL), whole)


@pytest.mark.parametrize("common", [1e2, 1e5, 3e5, 1e6, 1e7])
def test_mcc_where_rare_levels_cluster_in_a_large_region(common):
    counts = np.zeros((5, 5))
    counts[:2, :2] = common
    counts[1, 2] = counts[2, 3] = counts[3, 4] = 1
    joint = (counts + counts.T) / (2 * counts.sum())
    independent = np.outer(joint.sum(axis=0), joint.sum(axis=0))
    expected = np.sqrt(np.sort(np.linalg.eigvals(joint / (independent + EPSILON) @ joint).real)[-2])
    assert glcm._maximal_correlation(joint[..., None], independent[..., None]) == pytest.approx(
        expected, 2e-7
    )
