import numpy as np
import pytest

from analysis.features import region_features
from analysis.findings import Method
from analysis.radiomics.settings import Engine, Settings
from analysis.regions.names import Region
from analysis.volume import Volume

MEAN = "stomach.original_firstorder_Mean"


@pytest.mark.parametrize(("without_gas", "mean"), [(False, -200), (True, 40)])
def test_gas_is_left_out_only_by_a_method_that_says_so(without_gas, mean):
    image = Volume.axial(np.full((4, 4, 4), 40, np.int16), (1, 1, 1))
    image.array[0] = -920
    regions = image.with_array(np.full((4, 4, 4), Region.STOMACH.number, np.uint8))
    method = Method(settings=Settings(), without_gas=without_gas)
    assert region_features(image, regions, [MEAN], method, Engine.FAST) == {MEAN: mean}
