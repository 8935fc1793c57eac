from datetime import datetime

import pytest
from openpyxl import Workbook

from analysis.errors import Declined
from models.clinical.sheet import read_clinical_sheet
from models.tables.dates import Dates

EXPECTED = {("007", "2026-03-04", "bilirubin", "<", 0.2), ("007", "2026-03-04", "ascites", "", 1)}


def read(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text)
    return said(tmp_path / "sheet.csv")


def said(path):
    entries = read_clinical_sheet(path, "sheet").entries
    return {(e.person.id, (o := e.observation).when, o.name, o.bound, o.value) for e in entries}


@pytest.mark.parametrize(
    "text",
    [
        "patient_id,date,name,value,unit\n007,2026-03-04,bilirubin,<0.2,mg/dL\n007,2026-03-04,ascites,yes,",
        "Export\n\nMRN;Date;Test;Result;Units\n\n007;4.3.2026;Bili;< 3,42;µmol/l\n007;04.03.26;Ascites;Y;\n007;;K;4;",
        "Patient ID,Date,Bilirubin (mg/dL),Urine bilirubin,bilirubin_urine,Ascites (y/n)\n007,4 Mar 2026,<.2,1,1,1",
        "patient_id\tdate\tbilirubin_umol_l\tascites\tinr\n007\t20260304\t<3.42\tTRUE\tn/a",
        "id,date,bilirubin,bilirubin_unit,ascites\n007,2026/03/04,<0.2,MG/DL,present",
        "id,date,dob,bilirubin,ascites\n007,03/04/2026,12/25/1966,<0.2 mg/dL,1.0",
    ],
)
def test_a_sheet_as_people_type_it(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize("cell", ["90 10³/µL", "90 10^9/L", "90x10E9/l", "90 000 /uL"])
def test_a_unit_that_starts_with_digits(tmp_path, cell):
    assert read(tmp_path, f"id;date;plt\n1;2026-03-04;{cell}") == {("1", "2026-03-04", "platelets", "", 90)}


def test_a_workbook(tmp_path):
    book = Workbook()
    for row in (
        ["patient_id", "date", "bilirubin [mg/dL]", "ascites"],
        ["007", datetime(2026, 3, 4), "<0.2", True],
    ):
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    assert said(tmp_path / "sheet.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("id,date,bilirubin\n1,2026-03-04,12", "row 2, column bilirubin: the unit is missing"),
        ("id,date,bilirubin (g/kg)\n1,2026-03-04,12", "the unit 'g/kg' is unknown"),
        ("id,date,inr\n1,03/04/2026,2", "could be 04 March or 03 April"),
        ("id,date,inr\n1,March 2026,2", "not a whole date"),
        ("id,date,inr\n1,46085,2", "is not a"),
        ("id,date,inr\n1,,2", "row 2, column date"),
        ("id,date,inr\n,2026-03-04,2", "ID is needed"),
        ("id,date,inr\n1,2026-03-04,2\n1,2026-03-04,3", "row 3, column inr: a second, different INR"),
        ("id;date;ast (U/L)\n1;2026-03-04;1.200", "could be 1.2 or 1200"),
        ("id,date,potassium\n1,2026-03-04,4", "no value that Hepanode knows"),
        ("ID,MRN,date,inr\n1,77,2026-03-04,2", "ID or MRN could be patient_id"),
        ("id,date,Ascites (Child-Pugh points),HE (at 2 years)\n1,2026-03-04,1,1", "no value that"),
        ("id,date,name,value,unit,specimen\n1,2026-03-04,albumin,9,g/L,ascitic fluid", "no value that"),
        ("id,date,Ascites (0 = yes; 1 = no)\n1,2026-03-04,1", "no value that"),
        ("id,date,name,value,status\n1,2026-03-04,inr,2,doubtful", "not final, preliminary or"),
        ("id,date,time,inr\n1,2026-03-04,08:00-09:00,2", "not a time of day"),
        ("id,date,bilirubin (umol/L)\n1,2026-03-04,12 15", "'15' is unknown"),
        ("id,inr\n1,2", "a patient_id and a date column"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, rows, problem):
    with pytest.raises(Declined, match=problem):
        read(tmp_path, rows)


@pytest.mark.parametrize("cell", ["2026-13-03", "13/03/2026", "31.02.2026"])
def test_day_and_month_are_never_swapped_to_make_a_date_fit(cell):
    with pytest.raises(ValueError, match="not a date"):
        Dates(day_first=False).read(cell)
