import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nnunetv2.inference.sliding_window_prediction import compute_steps_for_sliding_window
from scipy import ndimage

from analysis.errors import Declined
from analysis.masks import widen
from analysis.organs import Organ
from analysis.regions.derive import derive_regions
from analysis.regions.islands import drop_islands
from analysis.segmentation.boxes import plan_box
from analysis.segmentation.segment import segment, survey
from analysis.segmentation.tasks import ORGANS, SCOUT, VESSELS
from analysis.segmentation.tiles import tile_count, tile_starts
from analysis.segmentation.weights import Weights
from analysis.segmentation.zoom import zoom_image, zoom_labels, zoomed_shape
from analysis.volume import Volume
from dicom_node.demo import WEIGHTS
from tests.support.scans import KnownLabels, phantom

SPACINGS = st.tuples(*[st.sampled_from([0.625, 0.82, 1.5, 2.5, 5.0])] * 3)


@given(st.integers(128, 700))
def test_tiles_lie_where_nnunet_puts_them(size):
    assert [tile_starts(size, 128)] == compute_steps_for_sliding_window((size,), (128,), 0.8)


@given(SPACINGS, st.integers(0, 99))
def test_resampling_equals_scipys_zoom(spacing, seed):
    random = np.random.default_rng(seed)
    image = random.choice([-1024, 45, 45, 45, 60], random.integers(6, 16, 3)).astype(np.int16)
    factors = np.float32(spacing)[::-1] / np.array([1.5])
    expected = ndimage.zoom(image.T.astype(float), factors, mode="nearest", order=1).astype(np.int32).T
    np.testing.assert_array_equal(
        zoom_image(image, zoomed_shape(image.shape, np.array(spacing), 1.5)), expected
    )
    back = ndimage.zoom(expected, np.divide(image.shape, expected.shape), mode="nearest", order=0)
    np.testing.assert_array_equal(zoom_labels(expected, image.shape), back)


@given(SPACINGS, st.tuples(*[st.tuples(st.integers(0, 150), st.integers(1, 250))] * 3))
def test_a_box_keeps_20_mm_of_context_and_costs_no_further_tile(spacing, sides):
    image = Volume.axial(np.broadcast_to(0, (400, 400, 400)), spacing)
    found = tuple(slice(start, start + length) for start, length in sides)
    box = plan_box(found, image, ORGANS, Weights.open(WEIGHTS).plans[ORGANS])
    for side, tight, least, mm in zip(box, found, widen(found, 20, image), spacing, strict=True):
        assert side.start == 0 or (tight.start - side.start) * mm >= 20
        assert side.stop == 400 or (side.stop - tight.stop) * mm >= 20
        ours, fewest = (tile_count(round((s.stop - s.start) * mm / 1.5), 128) for s in (side, least))
        assert ours == fewest


def regions_by(engine):
    image = phantom().image
    return segment(engine, image, survey(engine, image)).outlines.regions.array


def test_boxes_lose_nothing_and_each_network_runs_once_on_less_than_the_scan():
    engine = KnownLabels(phantom().labels)
    np.testing.assert_array_equal(
        regions_by(engine), derive_regions(drop_islands(phantom().labels)).regions.array
    )
    parts, shapes = zip(*engine.calls, strict=True)
    assert parts == (SCOUT, ORGANS, VESSELS)
    assert np.prod(shapes[0]) > np.prod(shapes[1]) > np.prod(shapes[2])


def test_a_box_grows_when_the_rough_network_cut_an_organ_short():
    labels = phantom().labels
    right_side = np.arange(labels.array.shape[2]) < np.argwhere(labels.array == Organ.LIVER)[:, 2].mean()
    engine = KnownLabels(labels, scout=labels.with_array(labels.array * right_side))
    np.testing.assert_array_equal(regions_by(engine), regions_by(KnownLabels(labels)))
    assert [part for part, _ in engine.calls].count(ORGANS) > 1


def test_a_scan_without_liver_costs_no_fine_network():
    labels = phantom().labels
    engine = KnownLabels(labels.with_array(labels.array * (labels.array != Organ.LIVER)))
    with pytest.raises(Declined, match="does not show the liver"):
        regions_by(engine)
    assert len(engine.calls) == 1
