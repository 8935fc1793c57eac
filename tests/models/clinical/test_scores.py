import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.clinical import formulas
from models.clinical.baseline import Baseline, values_at
from models.clinical.scores import clinical_scores
from models.clinical.sheet import read_clinical_sheet
from models.statistics.roc import auc
from tests.shared import shared
from tests.support.clinical import EXAMPLE, SCANNED, baseline, observed


def scores(known):
    return {score.name: score for score in clinical_scores(known)}


def test_the_worked_example():
    found = scores(baseline(**EXAMPLE, ascites_grade=2, encephalopathy=0, dialysis=0))
    assert {name: score.value for name, score in found.items()} == {
        "Child-Pugh": 12,
        "MELD": 35,
        "MELD-Na": 36,
        "MELD 3.0": 39,
        "ALBI": pytest.approx(-0.174, abs=5e-4),
        "FIB-4": pytest.approx(8.43, abs=5e-3),
        "APRI": pytest.approx(2.22, abs=5e-3),
        "eGFR": pytest.approx(18.7, abs=5e-2),
    }
    assert (found["Child-Pugh"].band, found["ALBI"].band) == ("class C", "grade 3")


def test_the_eight_published_cases_of_meld_3():
    cases = list(csv.DictReader(shared("tables/meld3-kim2021/cases.csv").read_text().splitlines()))
    assert len(cases) == 8
    for case in cases:
        sex, expected = "MF"[int(case.pop("female"))], int(case.pop("meld3"))
        values = {name.split("_")[0]: float(value) for name, value in case.items()}
        assert scores(baseline(sex=sex, dialysis=0, **values))["MELD 3.0"].value == expected


@pytest.mark.parametrize(
    ("values", "points"),
    [
        ((1.99, 3.51, 1.69, 0, 0), 5),
        ((2, 3.5, 1.7, 1, 1), 10),
        ((3, 2.8, 2.3, 1, 2), 10),
        ((3.01, 2.79, 2.31, 2, 3), 15),
    ],
)
def test_child_pugh_at_each_edge(values, points):
    assert formulas.child_pugh(*values) == points
    assert [formulas.child_pugh_class(n) for n in (6, 7, 9, 10)] == list("ABBC")


@given(
    st.floats(0.1, 60),
    st.floats(0.6, 12),
    st.floats(0.1, 15),
    st.floats(100, 170),
    st.floats(0.5, 6),
    st.booleans(),
)
def test_meld_stays_in_its_range_and_never_falls_as_the_kidneys_fail(
    bilirubin, inr, creatinine, sodium, albumin, female
):
    for formula in (
        lambda *kidneys: formulas.meld(bilirubin, inr, *kidneys),
        lambda level, dialysis: formulas.meld_na(bilirubin, inr, level, sodium, dialysis),
        lambda level, dialysis: formulas.meld_3(female, bilirubin, inr, level, sodium, albumin, dialysis),
    ):
        assert 6 <= formula(creatinine, 0) <= formula(2 * creatinine, 0) <= formula(creatinine, 1) <= 40


def test_what_is_unknown_is_never_taken_for_no():
    found = scores(baseline(**EXAMPLE, sex=None))
    assert not {"Child-Pugh", "MELD 3.0", "eGFR"} & found.keys()
    assert (found["MELD"].value, found["MELD"].on_dialysis) == (35, 38)
    assert scores(baseline(**EXAMPLE | {"creatinine": 5}))["MELD"].on_dialysis is None
    assert not scores(baseline(**EXAMPLE, age=17))


def test_a_bound_gives_only_the_scores_that_it_settles():
    def with_bilirubin(bound, value):
        rest = {name: value for name, value in EXAMPLE.items() if name != "bilirubin"}
        return scores(
            baseline(observed("bilirubin", value, bound=bound), **rest, dialysis=0, ascites=0, he_grade=0)
        )

    low, high = with_bilirubin("<", 0.2), with_bilirubin(">", 3)
    assert (low["MELD"].value, low["Child-Pugh"].value, high["Child-Pugh"].value) == (25, 8, 10)
    assert ("ALBI" in low, "MELD" in high, "Child-Pugh" in with_bilirubin("<=", 2)) == (False, False, False)


def test_all_654_patients_of_leipzig_from_their_own_si_units(tmp_path):
    rows = list(csv.DictReader(shared("tables/eldd/eldd.csv").read_text().splitlines()))
    titles = {
        "BILI_S": "Bilirubin (µmol/L)",
        "CRE_S": "Creatinine (µmol/L)",
        "INR_C": "INR",
        "NA_S": "Na (mmol/L)",
    }
    titles |= {"ALB_S": "Albumin (g/L)", "ASAT_S": "ASAT (µkat/L)", "ALAT_S": "ALAT (µkat/L)"}
    titles |= {"B_PLT_E": "Platelets (Gpt/L)", "Dialysis": "Dialysis", "Sex": "Sex"}
    lines = [f"{n},2026-03-04,{','.join(row[column] for column in titles)}" for n, row in enumerate(rows)]
    (tmp_path / "all.csv").write_text("\n".join([f"patient_id,date,{','.join(titles.values())}", *lines]))
    by_patient = {}
    for entry in read_clinical_sheet(tmp_path / "all.csv", "sheet").entries:
        by_patient.setdefault(entry.person, []).append(entry.observation)
    assert len(by_patient) == 654

    melds, deaths = [], []
    for person, observations in by_patient.items():
        row = rows[int(person.id)]
        found = scores(Baseline(SCANNED, int(row["Age"]), person.sex, values_at(SCANNED, observations, {})))
        needs = {
            "MELD": "BILI_S CRE_S INR_C",
            "ALBI": "BILI_S ALB_S",
            "FIB-4": "ASAT_S ALAT_S B_PLT_E",
            "eGFR": "CRE_S",
        }
        for name, columns in needs.items():
            assert (name in found) == (
                int(row["Age"]) >= 18 and all(row[column] for column in columns.split())
            )
        if "MELD" in found and (int(row["DaysAtRisk"]) >= 90 or row["Deceased"] == "1"):
            melds.append(found["MELD"].value)
            deaths.append(int(row["DaysAtRisk"]) < 90)
    assert (
        auc(np.array(deaths), np.array(melds), np.ones(len(melds))).value > 0.9
    )  # a wrong unit would spoil it
