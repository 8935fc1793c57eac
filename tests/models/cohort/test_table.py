import numpy as np
import pytest

from analysis.errors import Declined
from analysis.findings import Method
from models.cohort.development import by_centre, by_table
from models.cohort.export import MadeWith, write_table
from models.cohort.table import with_repeats
from tests.support.cohorts import simulated_table, table_of, write_csv


def made(weights):
    return MadeWith(
        software="x", method=Method(weights=weights), test_only=False, phantom=False
    ).model_dump_json()


def test_a_patient_counts_once_by_the_earliest_scan(tmp_path):
    columns = {"patient_id": ["a", "b", "A", "c"], "study_date": ["2026-03-01", "", 20250101, 20260101]}
    table = table_of(write_csv(tmp_path / "t.csv", columns | {"he": [1, 0, 1, ""], "f": [1, 2, 3, 4]}))
    assert table.cohort.column("f").tolist() == [2, 3]
    assert table.left_out == {"outcome unknown": 1, "a patient's further scan": 1}


def test_dates_in_any_spelling_choose_the_scan_and_a_row_number_is_no_patient(tmp_path):
    columns = {"ID": [1, 2], "MRN": [7, 7], "he": [0, 1], "f": [1, 2]}
    table = table_of(write_csv(tmp_path / "t.csv", columns | {"study_date": ["01/03/2026", "25/01/2026"]}))
    assert [(one.record.patient_id, one.study_date) for one in table.cohort.patients] == [("7", "20260125")]
    with pytest.raises(Declined, match="row 2, column study_date: '01/03/2026' could be"):
        table_of(write_csv(tmp_path / "t.csv", columns | {"study_date": ["01/03/2026", ""]}))


def test_copied_rows_count_once_even_without_ids(tmp_path):
    header, *rows = simulated_table(tmp_path / "t.csv", 20, 12).read_text().splitlines()
    (tmp_path / "t.csv").write_text("\n".join(line.split(",", 1)[1] for line in [header, *rows, *rows]))
    assert len(table_of(tmp_path / "t.csv").cohort) == 20


def test_another_tools_bookkeeping_and_later_events_are_no_features(tmp_path):
    names = "Unnamed: 0,diagnostics_Size,HE_grade,mortality,Case_No,Id,original_glcm_Id,Mean".split(",")
    columns = {"ID": [1, 2], "Target": [0, 1], "scanner": ["GE", "Canon"]} | {
        name: [1.5, "NA"] for name in names
    }
    table = table_of(write_csv(tmp_path / "t.csv", columns))
    assert table.cohort.names == ("Id", "original_glcm_Id", "Mean")
    assert [patient.record.patient_id for patient in table.cohort.patients] == ["1", "2"]


def test_a_bad_cell_and_rows_of_another_make_are_named(tmp_path):
    columns = {"he": [0, 1, 0], "made_with": [made("a"), made("a"), made("b")], "f": [1, "#DIV/0!", 3]}
    with pytest.raises(
        Declined, match=r"(?s)row 3, column f: '#DIV/0!'.*row 4, column made_with: made with other"
    ):
        table_of(write_csv(tmp_path / "t.csv", columns))


def test_text_that_a_spreadsheet_would_run_stays_text_and_reads_back(tmp_path):
    write_table(
        tmp_path / "t.csv", [{"patient_id": "=1+1", "he": True, "f": -1.5}], ["patient_id", "he", "f"]
    )
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,yes,-1.5"
    assert table_of(tmp_path / "t.csv").cohort.patients[0].record.patient_id == "=1+1"


def test_the_external_set_shares_no_patient_and_must_be_made_alike(tmp_path):
    table = table_of(
        simulated_table(
            tmp_path / "a.csv", 30, 12, centre=["N"] * 20 + ["S"] * 9 + ["s."], made_with=[made("a")] * 30
        )
    )
    data = by_centre(table, ["s"])
    assert (len(data.table.cohort), len(data.external)) == (20, 10)
    ids = ["0-0003", *"bcde"]
    same_patient = table_of(
        simulated_table(tmp_path / "b.csv", 5, 12, 1, patient_id=ids, made_with=[made("a")] * 5)
    )
    assert by_table(table, same_patient).table.left_out == {"also in the external table": 1}
    first, second = (
        table_of(simulated_table(tmp_path / "k.csv", 2, 12, seed, patient_key=["k1-a", f"k1-{seed}"]))
        for seed in (1, 2)
    )
    assert by_table(first, second).table.cohort.keys == {"k1-1"}
    with pytest.raises(Declined, match="weights is b, not a"):
        by_table(table, table_of(simulated_table(tmp_path / "c.csv", 5, 12, 1, made_with=[made("b")] * 5)))


@pytest.mark.parametrize(
    ("corrected", "perturbed", "used"), [(10, 15, "corrected"), (4, 10, "perturbed"), (4, 5, None)]
)
def test_corrected_masks_come_before_perturbed_ones_and_too_few_are_not_used(
    tmp_path, corrected, perturbed, used
):
    table, kinds = (
        table_of(simulated_table(tmp_path / "t.csv", 30, 1)),
        ["corrected"] * corrected + ["perturbed"] * perturbed,
    )
    rows = range(len(kinds))
    columns = {
        "patient_id": [f"0-{row:04d}" for row in rows],
        "second_masks": kinds,
        "dice_liver": rows,
        "f0": rows,
    }
    table = with_repeats(table, write_csv(tmp_path / "r.csv", columns))
    assert (table.second_masks, len(table.dice["liver"])) == (used, corrected)
    if used:
        assert np.flatnonzero(np.isfinite(table.cohort.repeats)).tolist() == [
            r for r in rows if kinds[r] == used
        ]
