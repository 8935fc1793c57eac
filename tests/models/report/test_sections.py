from dataclasses import replace

import numpy as np

from analysis.findings import Method
from models.bundle import Bundle
from models.cohort.export import MadeWith
from models.domain import Conditions, Domain
from models.predictors.logistic import Predictor
from models.report import sections
from tests.support.survival import survival_table, survival_table_of

MR = Bundle(
    recipe="hcc-survival",
    source="a test",
    population="nobody",
    test_only=True,
    method=Method(),
    radiomics=Predictor(intercept=0, terms=()),
)


def test_mr_intensities_are_not_called_hounsfield_units(tmp_path):
    made = MadeWith(software="test", method=Method(), test_only=True, phantom=False)
    table = replace(survival_table_of(survival_table(tmp_path / "t.csv", 20, 4)), made_with=made)
    assert "bin width of 25 in normalised intensities" in sections.source(MR, table)[0]
    assert "bin width of 25 HU" in sections.source(MR.model_copy(update={"recipe": "he"}), table)[0]


def test_the_far_rule_names_only_the_conditions_that_the_node_checks():
    far = np.array([True, False])
    assert "slices" not in sections.far_rule(MR, "risk group", far)
    known = MR.model_copy(update={"domain": Domain.covering([Conditions(slice_mm=3)])})
    rule = sections.far_rule(known, "risk group", far)
    assert ("slices" in rule, "kVp" in rule, "50.0%" in rule) == (True, False, True)
