from copy import deepcopy

import numpy as np
import pytest
from pydicom.uid import generate_uid

from analysis.outliners import NetworkOutliner
from analysis.protocol import UNENHANCED_ABDOMEN, Protocol
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from analysis.series.files import find_series
from dicom_node.pipeline import Order, analyse
from tests.support.phases import flat, phased_study
from tests.support.scans import DEMO_CONFIG, KnownLabels, phantom, saved

pytestmark = pytest.mark.slow
TWO = (Phase.ARTERIAL, Phase.PORTAL)
LIVER = phantom().labels.array == 5


def analysed(slices, folder, modality):
    engine, protocol = KnownLabels(phantom().labels), Protocol(modality, TWO, (Region.LIVER,), ())
    orders = {"organs": Order(UNENHANCED_ABDOMEN, {})} if modality is Modality.MR else {}
    outliner = NetworkOutliner(engine, lambda: engine)
    return analyse(
        find_series(saved(slices, folder)), DEMO_CONFIG, outliner, orders | {"liver": Order(protocol, {})}
    )


def test_mr_is_put_on_one_scale_and_a_dixon_set_is_listed_once_by_its_water_images(tmp_path):
    study = phased_study(TWO, Modality.MR)
    fat = deepcopy(study[Phase.PORTAL][:3])
    for one in fat:
        one.ImageType, one.SOPInstanceUID = ["DERIVED", "PRIMARY", "FAT"], generate_uid()
    analysis = analysed(fat + flat(study), tmp_path, Modality.MR)
    first, _ = analysis.verdicts["liver"].phases
    assert np.median(first.image.array[LIVER]) == pytest.approx(1000, rel=0.01)
    assert [len(series.instances) for series in analysis.uses | analysis.passed_over] == [len(LIVER)] * 2


def test_a_phase_that_registers_but_lacks_the_dome_of_the_liver_is_declined(tmp_path):
    study = phased_study(TWO)
    dome = np.flatnonzero(LIVER.any(axis=(1, 2)))[-1]
    analysis = analysed(study[Phase.ARTERIAL][:dome] + study[Phase.PORTAL], tmp_path, Modality.CT)
    assert str(analysis.refusals["liver"]).startswith("the edge of the arterial phase cuts off")
