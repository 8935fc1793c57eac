from itertools import combinations

import numpy as np
import pytest
import torch
from dynamic_network_architectures.architectures.unet import PlainConvUNet
from hypothesis import example, given, settings
from hypothesis import strategies as st

from analysis.errors import SetupError
from analysis.segmentation import direct
from analysis.segmentation.activation import activate
from analysis.segmentation.arena import allot
from analysis.segmentation.cpu import Forward
from analysis.segmentation.layers import Layer, save_layers, stored_layers
from analysis.segmentation.unroll import unroll
from analysis.segmentation.winograd import Winograd

CUBE = [3, 3, 3]
# Widths, kernels, strides and patch. The first has the official widths as far as Winograd's method goes.
DESIGNS = {
    "wide": ([32, 64, 128, 160], [CUBE] * 4, [1, 2, 2, 2], (16, 32, 48)),
    "flat first stage": ([32, 32, 40], [[1, 3, 3], CUBE, CUBE], [1, [1, 2, 2], 2], (6, 24, 20)),
    "narrow": ([3, 5, 7], [[1, 1, 1], CUBE, [3, 1, 3]], [1, 2, [2, 1, 1]], (20, 6, 14)),
}


def network(widths, kernels, strides, nonlin=torch.nn.LeakyReLU):
    torch.manual_seed(0)
    made = PlainConvUNet(
        *(1, len(widths), widths, torch.nn.Conv3d, kernels, strides, 2, 5, 2),
        conv_bias=True,
        norm_op=torch.nn.InstanceNorm3d,
        norm_op_kwargs={"affine": True, "eps": 1e-3},
        nonlin=nonlin,
    ).requires_grad_(False)
    for values in made.parameters():
        if values.ndim == 1:
            values.normal_()
    return made.eval()


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("slab_values", [2**30, 2**9])
@pytest.mark.parametrize("design", DESIGNS)
def test_stored_layers_give_torchs_scores(design, slab_values, tmp_path, monkeypatch):
    monkeypatch.setattr(direct, "SLAB_VALUES", slab_values)
    *plan, patch = DESIGNS[design]
    save_layers(unroll(theirs := network(*plan)), tmp_path / "layers.npy")
    with stored_layers(tmp_path / "layers.npy") as layers:
        logits_of = Forward(layers, patch).start()
    for tile in (noise(*patch), np.abs(noise(*patch))):
        expected = theirs.double()(torch.from_numpy(tile).double()[None, None])[0].permute(1, 2, 3, 0)
        np.testing.assert_allclose(logits_of(tile), expected, atol=2e-4)


def test_scores_have_the_same_bits_on_any_number_of_threads(monkeypatch):
    *plan, patch = DESIGNS["wide"]
    found = set()
    for count in (1, 2, 7):
        monkeypatch.setattr("joblib.cpu_count", lambda count=count: count)
        found.add(Forward(unroll(network(*plan)), patch).start()(noise(*patch)).tobytes())
    assert len(found) == 1


def test_workers_on_one_host_are_not_tied_to_the_same_cores():
    layer = unroll(network(*DESIGNS["narrow"][:3]))[0]
    assert direct._compiled(layer, direct.Slab((4, 4, 4, 1))).get_property("ENABLE_CPU_PINNING") is False


@settings(max_examples=15)
@given(st.integers(1, 9), st.integers(1, 7), st.integers(1, 7), *[st.integers(1, 2)] * 2, st.booleans())
@example(1, 1, 1, 1, 1, False)
@example(5, 7, 5, 2, 2, True)
def test_winograds_method_is_a_convolution(depth, rows, columns, inputs, outputs, adds):
    shape, weights = (depth, 4 * rows, 4 * columns, 32 * inputs), noise(32 * outputs, 32 * inputs, *CUBE)
    layer = Layer(0, 1, adds, np.ones(3, int), False, weights, np.zeros(32 * outputs), np.empty(0))
    assert Winograd.suits(layer, shape)
    # Whatever is read from beyond the input spoils the result.
    given, out = np.full((depth + 2, *shape[1:]), np.nan, "f")[1:-1], noise(*layer.output_shape(shape))
    given[:] = noise(*shape)
    plain = torch.conv3d(torch.from_numpy(given).permute(3, 0, 1, 2), torch.from_numpy(weights), padding=1)
    expected = plain.permute(1, 2, 3, 0).numpy() + adds * out
    Winograd(layer, shape).between(given, out)()
    np.testing.assert_allclose(out, expected, atol=2e-4 * expected.std())


def test_a_channel_far_from_zero_or_constant_is_normalised():
    values = noise(8, 6, 5, 2) * np.float32([1, 0]) + 1000
    expected = (values[..., 0] - values[..., 0].mean(dtype=float)) / values[..., 0].std(dtype=float) * 2 + 1
    activate(values, np.float32([[2, 2], [1, -3], [1e-9, 1e-5], [1, 0.5]]))
    np.testing.assert_allclose(values[..., 0], expected, atol=2e-4)
    assert (values[..., 1] == -1.5).all()


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(0, 20)), min_size=2, max_size=12))
def test_outputs_that_are_needed_at_once_share_no_memory(made):
    steps = [(number, skip % (number + 1), number + 1) for number, (_, skip) in enumerate(made[1:])]
    arrays = allot({number: (size,) for number, (size, _) in enumerate(made)}, steps)
    for earlier, later in combinations(range(len(arrays)), 2):
        if any(earlier in step for step in steps[later - 1 :]):
            assert not np.shares_memory(arrays[earlier], arrays[later])


def test_a_u_net_takes_little_more_memory_than_two_outputs_of_its_first_stage():
    *plan, patch = DESIGNS["wide"]
    scores = Forward(unroll(network(*plan)), patch).start()(noise(*patch))
    assert scores.base.size < 2.3 * 32 * np.prod(patch)


def test_a_layer_of_another_kind_is_refused():
    with pytest.raises(SetupError, match=r"GELU; set segmentation\.engine"):
        unroll(network(*DESIGNS["narrow"][:3], nonlin=torch.nn.GELU))
