import pytest

from models.domain import FAR, Conditions, Domain
from models.predictors.logistic import Predictor
from models.scoring import score
from tests.models.test_scoring import FEATURES, LIVER, findings, model


@pytest.mark.parametrize(
    ("bundle", "features", "why"),
    [
        (model(domain=Domain.covering([Conditions(slice_mm=1)])), FEATURES, "5 mm slices"),
        (model(), FEATURES | {LIVER: 500.0}, "unusual values"),
    ],
)
def test_a_scan_far_from_the_training_data_gets_no_probability(bundle, features, why):
    risk = score(bundle, findings(), features, "a test")
    assert risk.probability is None
    assert risk.withheld[0].startswith(f"{FAR} ({why}")


def test_a_cut_liver_withholds_even_a_model_that_does_not_use_it():
    without_liver = model(radiomics=Predictor(intercept=0, terms=model().radiomics.terms[1:]))
    risk = score(without_liver, findings(liver={"partial": True}), FEATURES, "a test")
    assert risk.withheld == ("the liver is cut off by the edge of the scan",)
