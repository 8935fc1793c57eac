import pytest

from models.domain import Conditions, Domain, far_from_training
from models.predictors.terms import Term

DOMAIN = Domain.covering([Conditions(2, 120, "soft", 0), Conditions(3, 120, "soft", 15), Conditions()])
TERMS = [
    Term(feature="big", mean=15, scale=2, coefficient=0.8, low=10, high=20),
    Term(feature="small", mean=15, scale=2, coefficient=-0.2, low=10, high=20),
]


@pytest.mark.parametrize(
    ("scan", "features", "reason"),
    [
        (Conditions(4.5, 130, "soft", 30), {"big": 25, "small": 900}, None),
        (Conditions(), {}, None),
        (Conditions(slice_mm=5), {}, "5 mm slices, against 2 to 3 mm"),
        (Conditions(slice_mm=1), {}, "1 mm slices"),
        (Conditions(kvp=100), {}, "100 kVp, against 120"),
        (Conditions(kernel_class="sharp"), {}, "a sharp kernel"),
        (Conditions(oral_contrast_ml=31), {}, "31 mL of dense oral contrast"),
        (Conditions(), {"big": 25.1}, "unusual values"),
        (Conditions(), {"big": 4.9}, "unusual values"),
    ],
)
def test_far_from_the_training_data(scan, features, reason):
    found = far_from_training(TERMS, DOMAIN, features, scan)
    assert found == [] if reason is None else reason in found[0]


@pytest.mark.parametrize(
    ("mean", "scale", "far"), [(250, 150, True), (0, 1, False), (250_000, 150_000, False)]
)
def test_an_imported_term_in_the_wrong_unit_is_far_out(mean, scale, far):
    term = Term(feature="volume", mean=mean, scale=scale, coefficient=1)
    assert bool(far_from_training([term], None, {"volume": 400_000}, Conditions())) is far
