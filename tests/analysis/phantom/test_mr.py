import numpy as np
import pytest

from analysis.organs import Organ
from analysis.phantom.dicom import save_series
from analysis.phantom.mr import make_mr_phantom
from analysis.phantom.scan import make_phantom
from analysis.scan_kinds import Phase
from tests.support import outside
from tests.support.mr import mr_phantom, mr_slices
from tests.support.scans import scan_of

COARSE = (8.0, 6.0, 6.0)


def brightest_phase(organ):
    return max(Phase, key=lambda p: np.median(mr_phantom(p).image.array[mr_phantom(p).labels.array == organ]))


def test_the_aorta_peaks_before_the_portal_vein_and_the_liver():
    organs = Organ.AORTA, Organ.PORTAL_VEIN_AND_SPLENIC_VEIN, Organ.LIVER
    assert list(map(brightest_phase, organs)) == [Phase.ARTERIAL, Phase.PORTAL, Phase.PORTAL]


def test_it_is_the_ct_phantoms_patient_and_gain_only_scales():
    plain, loud = (make_mr_phantom(2, 0.3, shift=(8, 0, -6), spacing=COARSE, gain=gain) for gain in (1, 4))
    ct = make_phantom(2, 0.3, shift=(8, 0, -6), spacing=COARSE)
    np.testing.assert_array_equal(plain.labels.array, ct.labels.array)
    np.testing.assert_allclose(loud.image.array, 4 * plain.image.array, atol=2)
    assert (plain.image.array.dtype, plain.image.array.min() >= 0) == (np.float32, True)
    with pytest.raises(ValueError, match="gain"):
        make_mr_phantom(2, gain=0)


def test_it_is_written_as_valid_mr_and_reads_back_the_same(tmp_path):
    image = mr_phantom().image.crop(np.s_[30:34, 0:127, 0:127])
    paths = save_series(mr_slices(image), tmp_path)
    np.testing.assert_array_equal(scan_of(tmp_path).volume.array, image.array)
    report = outside.run("dciodvfy", paths[0])
    assert ("MRImage" in report.splitlines(), outside.errors_in(report)) == (True, [])
