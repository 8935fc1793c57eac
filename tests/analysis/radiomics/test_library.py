import logging
import sys

import numpy as np
import pytest

from analysis.errors import SetupError
from analysis.radiomics.settings import Engine
from tests.analysis.radiomics.cases import assert_same, mask_at, measure, noise, pyradiomics, run_extractor


@pytest.mark.parametrize("spacing", [None, 1, 2])
@pytest.mark.parametrize("where", [np.s_[7:11, 7:12, 7:13], np.s_[:4, 7:12, 15:]], ids=["centre", "edge"])
def test_names_order_and_values_are_the_extractors(where, spacing):
    image = noise((19, 20, 21), spacing=(1, 1, 1))
    mask = mask_at(image, where)
    expected = run_extractor(image, mask, spacing=spacing)
    assert_same(measure(image, mask, engine=Engine.PYRADIOMICS, spacing=spacing), expected)
    assert_same(measure(image, mask, spacing=spacing), expected)


def test_it_is_silent(caplog, recwarn):
    pyradiomics()
    logging.getLogger("radiomics").setLevel(logging.INFO)
    image = noise((5, 5, 5))
    recwarn.clear()
    measure(image, mask_at(image, (2, 2, 2)), engine=Engine.PYRADIOMICS)
    assert not caplog.records
    assert not recwarn.list


def test_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "radiomics", None)
    image = noise((5, 5, 5))
    with pytest.raises(SetupError, match=r"pip install --no-build-isolation pyradiomics==3\.0\.1"):
        measure(image, mask_at(image, ...), engine=Engine.PYRADIOMICS)
    assert len(measure(image, mask_at(image, ...))) == 851
