import pytest

from analysis.errors import Declined
from models.cohort.headings import ColumnNames
from models.cohort.outcome import Fate, fate_of
from models.cohort.sheet import read_cohort_sheet
from models.cohort.table import read_table
from models.recipes.child_pugh import CHILD_PUGH
from models.recipes.fibrosis import FIBROSIS
from models.recipes.hcc_survival import HCC_SURVIVAL
from tests.support.cohorts import write_csv


@pytest.fixture
def read(tmp_path):
    def read(recipe, columns, **named):
        studies = {"accession": range(len(next(iter(columns.values()))))}
        path = write_csv(tmp_path / "sheet.csv", studies | columns)
        return read_cohort_sheet(path, recipe, ColumnNames(**named)).records

    return read


def test_stages_in_their_usual_spellings(read):
    records = read(FIBROSIS, {"METAVIR": ["F0", "f2", "3.0", "Stage 4", ""]})
    assert [(r.stage, r.outcome) for r in records] == [
        (0, False),
        (2, False),
        (3, True),
        (4, True),
        (None, None),
    ]
    assert [r.stage for r in read(CHILD_PUGH, {"outcome": ["A", "class b", "C"]})] == [0, 1, 2]


@pytest.mark.parametrize("cell", ["F5", "2.5", "F2-3", "-1", "F3?"])
def test_a_doubtful_stage_is_refused(read, cell):
    with pytest.raises(Declined, match=r"row 2, column stage: .* is not one of F0, F1, F2, F3, F4"):
        read(FIBROSIS, {"stage": [cell]})


def test_amounts_come_in_the_first_unit_and_a_blank_is_unknown(read):
    columns = {"Bilirubin (µmol/L)": [34.2, ""], "albumin": ["35 g/L", "4.1 g/dL"], "INR": ["<1.1", "NA"]}
    records = read(HCC_SURVIVAL, {"death": [1, 0], "days": [5, 6]} | columns)
    assert [r.amounts for r in records] == [{"bilirubin": 2, "albumin": 3.5, "inr": 1.1}, {"albumin": 4.1}]


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"days": [5], "albumin": [35]}, "the unit is missing"),
        ({"days": [5], "albumin (g/dL)": [35]}, "not a possible albumin"),
        ({"days": [5], "albumin_g_l": [35], "alb_g_dl": [3.5]}, "two columns for albumin"),
        ({}, "survival needs a column follow_up_days"),
        ({"time": [30]}, "does not say its unit"),
        ({"days": [""]}, "the length of follow-up is needed"),
        ({"days": [-1]}, "is not between 0 and"),
        ({"days": [5], "ended": ["death"]}, "ended by death, but the outcome is no"),
        ({"days": [5], "ended": ["HCC"]}, "is not one of death, transplant"),
    ],
)
def test_what_is_wrong_with_a_survival_sheet_is_named(read, columns, problem):
    with pytest.raises(Declined, match=problem):
        read(HCC_SURVIVAL, {"death": [0]} | columns)


def test_in_another_tools_table_an_amount_without_a_unit_is_a_feature(tmp_path):
    columns = {"death": [1], "days": [5], "bili": [1.5], "sodium_mmol_l": [140]}
    cohort = read_table(write_csv(tmp_path / "t.csv", columns), HCC_SURVIVAL, ColumnNames()).cohort
    assert (cohort.names, cohort.clinical("sodium").tolist()) == (("bili",), [140])


def test_one_named_value_is_the_event(read):
    columns = {"status": ["2", "2.0", "1", "-2", "20", ""], "days": [5] * 6}
    assert [r.outcome for r in read(HCC_SURVIVAL, columns, event="2")] == [
        True,
        True,
        False,
        False,
        False,
        None,
    ]
    words = {"status": ["Dead", "alive"], "days": [5, 5]}
    assert [r.outcome for r in read(HCC_SURVIVAL, words, event="dead")] == [True, False]
    with pytest.raises(Declined, match="give the value that means the event with --event"):
        read(HCC_SURVIVAL, columns)


def test_a_yes_to_survival_is_not_taken_for_a_death(read):
    with pytest.raises(Declined, match="name the outcome's with --outcome"):
        read(HCC_SURVIVAL, {"Overall survival": ["yes"], "days": [5]})


@pytest.mark.parametrize(
    ("title", "value", "days"),
    [
        ("follow_up_years", 8, 2922),
        ("OS (months)", 12, 365.25),
        ("days_to_death", 9, 9),
        ("time", 2500, 2500),
    ],
)
def test_survival_times_have_no_horizon(read, title, value, days):
    (record,) = read(HCC_SURVIVAL, {"died": ["yes"], title: [value]})
    assert (record.days, fate_of(record, HCC_SURVIVAL)) == (days, Fate.EVENT)


def test_transplant_censors_and_an_unknown_death_is_not_a_survivor(read):
    columns = {"death": [1, 1, 0, 0, ""], "transplant": [0, 1, 1, 0, 0], "days": [100] * 5}
    fates = [fate_of(record, HCC_SURVIVAL) for record in read(HCC_SURVIVAL, columns)]
    assert fates == [Fate.EVENT, Fate.TRANSPLANTED, Fate.TRANSPLANTED, Fate.LOST, None]
