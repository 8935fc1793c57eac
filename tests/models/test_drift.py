import numpy as np
import pytest

from models.domain import FAR
from models.drift import measure_drift
from models.recipes.he import HE
from models.scoring import without_model
from tests.support.scans import MODEL


def scans(count, shift=0.0, withheld=(), indication="the test"):
    random = np.random.default_rng(0)
    risk = without_model(HE).model_copy(update={"withheld": withheld, "indication": indication})
    terms = MODEL.radiomics.terms
    return [
        (risk, {t.feature: random.normal(t.mean + shift * t.scale * (t is terms[1]), t.scale) for t in terms})
        for _ in range(count)
    ]


def test_only_a_feature_that_has_moved_is_marked():
    assert not any(shift.notable for shift in measure_drift(MODEL, scans(200)).shifts)
    first, *others = measure_drift(MODEL, scans(200, shift=-1)).shifts
    assert (first.words, first.deviations, first.notable) == (
        "Spleen volume",
        pytest.approx(-1, abs=0.2),
        True,
    )
    assert not any(shift.notable for shift in others + measure_drift(MODEL, scans(3, shift=1)).shifts)


def test_other_patients_and_faulty_scans_stay_out_but_far_ones_count():
    recent = (
        scans(50)
        + scans(30, 4, (f"{FAR} (thin)",))
        + scans(20, -90, ("cut off",))
        + scans(9, 90, indication=None)
    )
    drift = measure_drift(MODEL, recent)
    assert (drift.scans, drift.withheld_share, drift.far_share) == (100, 0.5, 0.3)
    assert drift.shifts[0].deviations == pytest.approx(4 * 30 / 80, abs=0.3)
    assert drift.percentiles == sorted(drift.percentiles)
    assert measure_drift(MODEL, scans(5, indication=None)) is None
