from dicom_node.results.views import telling_levels
from tests.support.scans import phantom


def test_a_single_region_is_shown_at_levels_that_differ():
    liver = phantom().labels.with_array((phantom().labels.array == 5).astype("u1"))
    top, middle, bottom = telling_levels(liver, 0, 3)
    assert top - 3 > middle > bottom + 3
    assert min(liver.array[level].sum() for level in (top, bottom)) > liver.array.sum(axis=(1, 2)).max() / 10
