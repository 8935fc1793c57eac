import numpy as np
import pytest

from analysis.radiomics.region import Region
from analysis.radiomics.shape import shape_features
from tests.analysis.radiomics.cases import pyradiomics

SPACING = np.array([1.3, 0.7, 2.1])
DIAMETERS = ["Maximum2DDiameterSlice", "Maximum2DDiameterColumn", "Maximum2DDiameterRow", "Maximum3DDiameter"]


def assert_mesh_is_pyradiomics(cropped):
    area, volume, diameters = pyradiomics().cShape.calculate_coefficients(np.pad(cropped, 1), SPACING)
    found = shape_features(Region.of(cropped), SPACING)
    measured = [found[name] for name in ("SurfaceArea", "MeshVolume", *DIAMETERS)]
    assert measured == pytest.approx([area, volume, *diameters], rel=1e-12)


def test_every_case_of_a_cube():
    # The empty case surrounds each of the other 255.
    for case in range(1, 256):
        assert_mesh_is_pyradiomics((case >> np.arange(8) & 1).reshape(2, 2, 2).astype(bool))


@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
def test_scattered_voxels(share):
    assert_mesh_is_pyradiomics(np.random.default_rng(0).random((9, 12, 15)) < share)


def test_one_voxel_is_an_octahedron():
    found = shape_features(Region.of(np.ones((1, 1, 1), bool)), np.ones(3))
    assert [found["MeshVolume"], found["SurfaceArea"]] == pytest.approx([1 / 6, np.sqrt(3)])


def test_ellipsoid():
    z, y, x = np.ogrid[-20:21, -25:26, -15:16]
    inside = (z * 2 / 40) ** 2 + (y / 25) ** 2 + (x / 15) ** 2 <= 1
    found = shape_features(Region.of(inside), np.array([2.0, 1, 1]))
    assert found["MeshVolume"] == pytest.approx(4 / 3 * np.pi * 40 * 25 * 15, rel=0.01)
    assert [found["Elongation"], found["Flatness"]] == pytest.approx([25 / 40, 15 / 40], rel=0.01)
    assert [found[name] for name in DIAMETERS] == pytest.approx([51, 82, 82, 82])
