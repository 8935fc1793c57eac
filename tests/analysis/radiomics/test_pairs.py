import pytest

from tests.analysis.radiomics.cases import family_of


def test_a_row_counted_by_hand():
    row = [[[1, 1, 1, 3, 0, 3, 3]]]
    # Runs of 3, 1 and 2; the pairs are (1, 1) twice, (1, 3) and (3, 3).
    assert family_of(row, "glrlm")["LongRunEmphasis"] == pytest.approx((9 + 1 + 4) / 3)
    assert family_of(row, "glcm")["Contrast"] == pytest.approx(4 / 4)
    assert family_of(row, "glcm")["JointAverage"] == pytest.approx(14 / 8)


def test_voxels_apart_on_a_line_are_runs_but_no_pair():
    row = [[[1, 0, 2]]]
    assert family_of(row, "glrlm")["RunPercentage"] == 1
    assert family_of(row, "glcm")["Contrast"] == pytest.approx(float("nan"), nan_ok=True)
