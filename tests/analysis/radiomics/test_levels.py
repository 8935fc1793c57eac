import numpy as np
import pytest

from analysis.radiomics.levels import bin_edges, discretise
from analysis.radiomics.region import Region


@pytest.mark.parametrize("width", [25.0, 0.1, 7.3])
def test_values_on_and_beside_the_edges(width):
    multiples = np.arange(-40, 40) * width
    values = np.concatenate([np.nextafter(multiples, -np.inf), multiples, np.nextafter(multiples, np.inf)])
    edges = bin_edges(values.min(), values.max(), width)
    levels = discretise(values, edges, Region.of(np.ones((1, 1, len(values)), bool)))
    np.testing.assert_array_equal(levels.grid[levels.grid > 0], np.digitize(values, edges))
