import pytest

from models.clinical.facts import FACTS, Amount
from models.clinical.reading import read_value

# One amount of each fact in all its units, written out so that no factor is checked against itself.
ENZYME = "60 U/L; 60 IU/L; 1 ukat/L; 1 umol/(s*L)"
BILIRUBIN = "2 mg/dL; 34.2 umol/L; 20 mg/L"
SAME = {
    **dict.fromkeys(("ast", "ast_upper_limit", "alt", "ggt"), ENZYME),
    **dict.fromkeys(("bilirubin", "direct_bilirubin"), BILIRUBIN),
    **dict.fromkeys(("albumin", "total_protein"), "4 g/dL; 40 g/L"),
    "creatinine": "1 mg/dL; 88.4 umol/L; 0.0884 mmol/L; 10 mg/L",
    "platelets": "90 x10^9/L; 90 G/L; 90 /nL; 90000 /uL",
}


@pytest.mark.parametrize("fact", [f for f in FACTS.values() if isinstance(f, Amount)], ids=lambda f: f.name)
def test_every_factor_between_units_is_right(fact):
    amounts = [text.split(" ") for text in SAME[fact.name].split("; ")] if fact.name in SAME else []
    assert {fact.per_unit(unit) for _, unit in amounts} | {1} == set(fact.units.values())
    for number, unit in amounts:
        assert read_value(fact, number, unit).value == float(amounts[0][0])
