import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from analysis.radiomics.firstorder import _quantiles


@given(arrays(float, st.integers(1, 300), elements=st.floats(-3000, 3000) | st.floats(0, 1e-3)))
def test_quantiles_have_numpys_bits(values):
    expected = np.quantile(values, [0.1, 0.25, 0.5, 0.75, 0.9])
    np.testing.assert_array_equal(_quantiles(values, values.min(), values.max()), expected)
