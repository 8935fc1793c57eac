import math

import pytest

from analysis.findings import Acquisition, Contrast, Findings, Measurement, Method, Origin
from analysis.protocol import UNENHANCED_ABDOMEN
from analysis.regions.names import Region
from models.bundle import Bundle
from models.feature_names import in_words
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.scoring import score

LIVER, SPLEEN, COLON = (f"{r}.original_firstorder_Mean" for r in ("liver", "spleen", "perihepatic_colon"))
FEATURES = {LIVER: 45.0, SPLEEN: 50.0, COLON: -100.0}


def model(colon_weight=0.25, threshold=None, **changes):
    terms = (
        Term(feature=LIVER, mean=55, scale=10, coefficient=-0.5),
        Term(feature=SPLEEN, mean=40, scale=5, coefficient=0.4),
        Term(feature=COLON, mean=-200, scale=100, coefficient=-colon_weight),
    )
    predictor = Predictor(intercept=-1, terms=terms, threshold=threshold)
    settings = {"recipe": "he", "source": "a test", "population": "some adults", "test_only": True}
    return Bundle(**settings | {"method": Method(weights="a" * 16), "radiomics": predictor} | changes)


def findings(age=60, verdict="unenhanced", weights="a" * 16, absent=(), **regions):
    return Findings(
        acquisition=Acquisition(age=age, slice_mm=5),
        origin=Origin(weights=weights),
        contrast=Contrast(verdict=verdict, evidence="aorta 80 HU", aorta_hu=80, portal_vein_hu=None),
        oral_contrast_ml=0,
        measurements=tuple(
            Measurement(region=region, volume_ml=100, mean_hu=40, **regions.get(region, {}))
            for region in Region
            if region not in absent
        ),
    )


def test_the_probability_and_each_features_part_in_it():
    risk = score(model(), findings(), FEATURES, "a test")
    assert risk.probability == pytest.approx(1 / (1 + math.exp(-(-1 + 0.5 + 0.8 - 0.25))))
    assert [(c.feature, c.log_odds) for c in risk.contributions] == [
        (SPLEEN, 0.8),
        (LIVER, 0.5),
        (COLON, -0.25),
    ]
    assert "images alone" in risk.notes[0]


@pytest.mark.parametrize(("threshold", "band"), [(0.5, "at or above"), (0.52, "below"), (None, None)])
def test_the_band(threshold, band):
    assert score(model(threshold=threshold), findings(), FEATURES, "a test").band == band


@pytest.mark.parametrize(
    ("bundle", "found", "reason"),
    [
        (model(), findings(age=17), "under 18"),
        (model(), findings(verdict="doubtful"), "may be contrast-enhanced (aorta 80 HU)"),
        (model(), findings(liver={"partial": True}), "the liver is cut off"),
        (model(), findings(perihepatic_colon={"partial": True}), "the perihepatic colon is cut off"),
        (model(), findings(stomach={"implausible": "the stomach is odd"}), "the stomach is odd"),
        (model(), findings(weights="b" * 16), "these are from weights bbbb"),
        (model(), findings(weights="supplied"), "these are from supplied masks"),
        (model(method=Method(region_rule=0)), findings(), "another version"),
        (model(method=Method(box_rule=0)), findings(), "another version"),
        (model(phantoms_only=True), findings(), "phantoms"),
    ],
)
def test_withheld_with_the_reason(bundle, found, reason):
    risk = score(bundle, found, FEATURES, "a test")
    assert (risk.probability, risk.contributions) == (None, ())
    (given,) = risk.withheld
    assert reason in given


@pytest.mark.parametrize(
    ("region", "trained_drawn", "drawn", "scored"),
    [
        ("peripancreatic_region", False, False, True),
        ("peripancreatic_region", False, True, False),
        ("peripancreatic_region", True, False, False),
        ("peripancreatic_region", True, True, True),
        ("pancreas", False, True, True),
    ],
)
def test_a_drawn_region_and_its_stand_in_do_not_pass_for_each_other(region, trained_drawn, drawn, scored):
    term = Term(feature=f"{region}.original_firstorder_Mean", mean=0, scale=1, coefficient=1)
    predictor = Predictor(intercept=0, terms=(term,))
    bundle = model(recipe="pancreatitis", method=Method(drawn=trained_drawn), radiomics=predictor)
    found = findings().model_copy(update={"stand_in": None if drawn else Region.PERIPANCREATIC_REGION})
    assert score(bundle, found, {term.feature: 0}, "a test").probability == (0.5 if scored else None)


def test_no_probability_without_a_confirmed_indication():
    risk = score(model(), findings(), FEATURES, None)
    assert risk.probability is None
    assert "indication is not confirmed" in risk.withheld[0]


def test_an_unknown_age_and_a_cut_region_that_the_model_ignores_withhold_nothing():
    risk = score(model(), findings(age=None, duodenum={"partial": True}), FEATURES, "a test")
    assert risk.probability is not None
    assert risk.criteria["adult"] == "unknown"


def without(name, bundle):
    features = {key: value for key, value in FEATURES.items() if key != name}
    return score(bundle, findings(absent=[name.split(".")[0]]), features, "a test")


def test_a_minor_region_is_imputed_up_to_a_quarter_of_the_weight():
    risk = without(COLON, model(colon_weight=0.29))
    assert risk.probability == pytest.approx(1 / (1 + math.exp(-0.3)))
    assert "training average: perihepatic colon" in risk.notes[1]
    assert "26% of the model" in without(COLON, model(colon_weight=0.32)).withheld[0]


def test_a_missing_spleen_is_never_imputed():
    assert without(SPLEEN, model(colon_weight=9)).withheld == ("the spleen was not found",)


def test_every_feature_has_words_of_its_own():
    assert (
        len({in_words(name) for name in UNENHANCED_ABDOMEN.features})
        == len(UNENHANCED_ABDOMEN.features)
        == 9 * 851
    )
    assert in_words("liver.wavelet-LLH_glcm_JointEntropy") == "Liver texture (LLH GLCM joint entropy)"
