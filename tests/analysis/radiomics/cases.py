"""Made-up inputs, and the comparison with pyradiomics."""

import logging

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from analysis.radiomics.extract import extract
from analysis.radiomics.names import GRADIENT, LOGS, POINTWISE, feature_names, names_for
from analysis.radiomics.settings import Engine, Settings
from analysis.volume import Volume

ALL = feature_names(wavelets=True)
ORIGINAL = feature_names(wavelets=False)
FILTERED = names_for((*LOGS, *POINTWISE, GRADIENT))


def pyradiomics(module=""):
    return pytest.importorskip(f"radiomics{module}")


def noise(shape, seed=0, dtype=np.int16, spacing=(2.5, 0.8, 0.7), spread=40, oblique=False):
    rng = np.random.default_rng(seed)
    image = Volume.axial(rng.normal(120, spread, shape).round().clip(0, 255).astype(dtype), spacing)
    if oblique:
        image.affine[:3, :3] = Rotation.from_rotvec(rng.normal(size=3)).as_matrix() @ image.affine[:3, :3]
    image.affine[:3, 3] = rng.normal(0, 100, 3)
    return image


def mask_at(image, where):
    mask = np.zeros(image.array.shape, np.uint8)
    mask[where] = 1
    return image.with_array(mask)


def scattered(image, share, seed=0):
    return mask_at(image, np.random.default_rng(seed).random(image.array.shape) < share)


def measure(image, mask, names=ALL, engine=Engine.FAST, label=1, **settings):
    return extract(image, mask, {label: names}, Settings(**settings), engine)[label]


def family_of(array, family):
    """One family's features of the non-zero pixels of a small array, each pixel value a grey level."""
    image = Volume.axial(np.array(array, np.int16), (1, 1, 1))
    names = [name for name in ORIGINAL if f"_{family}_" in name]
    found = measure(image, mask_at(image, image.array > 0), names, bin_width=1)
    return {name.split("_")[2]: value for name, value in found.items()}


def run_extractor(image, mask, label=1, spacing=None, kinds=("Wavelet",), **settings):
    """What a user of the library gets, with none of our code in between."""
    module = pyradiomics(".featureextractor")
    logging.getLogger("radiomics").setLevel(logging.CRITICAL)
    extractor = module.RadiomicsFeatureExtractor(
        additionalInfo=False,
        resampledPixelSpacing=spacing and [spacing] * 3,
        sigma=[1.0, 2.0, 3.0, 4.0, 5.0],
        **settings,
    )
    for kind in kinds:
        extractor.enableImageTypeByName(kind)
    found = extractor.execute(image.to_sitk(), mask.to_sitk(), label)
    return {name: float(value) for name, value in found.items()}


def assert_same(found, expected):
    assert list(found) == list(expected)
    differing = {
        name: (value, expected[name])
        for name, value in found.items()
        if not np.isclose(value, expected[name], rtol=1e-6, atol=1e-9, equal_nan=True)
    }
    assert not differing, f"{len(differing)} differ: {list(differing.items())[:5]}"


def assert_engines_agree(image, mask, names=ALL, **settings):
    pyradiomics()
    found = measure(image, mask, names, **settings)
    assert_same(found, measure(image, mask, names, Engine.PYRADIOMICS, **settings))
    return found
