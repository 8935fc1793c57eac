import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from analysis.lanes import WIDTH, equal, greater, load, store


def mix(source, at, out):
    left, right = load(source, at), load(source, 0)
    store(
        out, 1, (greater(left, right) - greater(left, 40000)) * 3 + equal(left, right) + equal(left, 0) * left
    )


compiled = numba.njit(mix)


@given(arrays(np.uint16, (2, WIDTH)), st.integers(0, WIDTH))
def test_a_kernel_does_what_numpy_does(source, at):
    ours, theirs = np.zeros((2, WIDTH + 2), np.uint16)
    compiled(source, at, ours)
    mix(source, at, theirs)
    np.testing.assert_array_equal(ours, theirs)
