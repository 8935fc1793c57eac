import math

import pytest
from pydantic import ValidationError

from analysis.radiomics.settings import Settings


def test_defaults_are_25_units_a_bin_and_no_resampling():
    assert Settings().model_dump() == {"bin_width": 25, "spacing": None}


@pytest.mark.parametrize("key", ["bin_width", "spacing"])
@pytest.mark.parametrize("value", [0, -1, math.inf, math.nan])
def test_values_must_be_positive_and_finite(key, value):
    with pytest.raises(ValidationError, match=key):
        Settings(**{key: value})


def test_unknown_keys_and_changes_are_refused():
    with pytest.raises(ValidationError, match="binWidth"):
        Settings(binWidth=5)
    with pytest.raises(ValidationError, match="frozen"):
        Settings().spacing = 1
