import openpyxl
import pytest

from analysis.errors import Declined
from models.cohort.headings import ColumnNames
from models.cohort.outcome import Fate, fate_of
from models.cohort.sheet import read_cohort_sheet
from models.recipes.he import HE

CLEAN = """accession,patient_id,he,follow_up_months,ended,centre,ascites
00123,007,yes,3.5,HE,North,yes
00124,008,no,24,complete,North,no
00125,009,no,10,death,South,
00126,010,,6,lost,South,no
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **named):
        (tmp_path / "cohort.csv").write_text(text)
        return read_cohort_sheet(tmp_path / "cohort.csv", HE, ColumnNames(**named))

    return read


def meaning(sheet):
    return [
        (r.accession, r.patient_id, r.outcome, r.days, r.ended, r.centre, r.flags["ascites"])
        for r in sheet.records
    ]


def test_ids_keep_their_zeros_and_a_blank_is_unknown(read):
    assert meaning(read(CLEAN)) == [
        ("00123", "007", True, 3.5 * 30.4375, "event", "North", True),
        ("00124", "008", False, 730.5, "complete", "North", False),
        ("00125", "009", False, 304.375, "death", "South", None),
        ("00126", "010", None, 182.625, "lost", "South", False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("yes", "TRUE").replace("no", "False"),
        CLEAN.replace("yes", "1.0").replace(",no", ",0").replace("South,\n", "South,n/a\n"),
        "HE cohort; 2026\n\n"
        + CLEAN.replace(",", ";").replace("3.5", "3,5").replace("\n00125", "\n;;;;;;\n00125"),
        CLEAN.replace(",he,", ",HE (1 = yes; 0 = no),")
        .replace("ascites", "Ascites (y/n)")
        .replace(",no", ",neg"),
        CLEAN.replace("007", "007.0") + "Total,,1,43.5,,,1",
        CLEAN.replace("death", "Died").replace("lost", "Lost to follow-up"),
        CLEAN.replace(
            CLEAN.split()[0],
            "Accession No.,MRN,Hepatic encephalopathy,Follow-up (months),How it ended,Center,Ascites",
        ),
    ],
)
def test_other_spellings_mean_the_same(read, text):
    assert meaning(read(text)) == meaning(read(CLEAN))


def test_a_workbook_with_numbers_for_ids_and_booleans(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(CLEAN.split()[0].split(","))
    book.active.append([123, "007", True, 3.5, "HE", "North", 1])
    book.active["A2"].number_format = "00000"
    book.save(tmp_path / "cohort.xlsx")
    assert meaning(read_cohort_sheet(tmp_path / "cohort.xlsx", HE, ColumnNames())) == meaning(read(CLEAN))[:1]


def test_all_problems_come_together_by_row_and_column(read):
    rows = [
        "A1,1,maybe,3,HE,,",
        "A*,2,no,,death,,",
        "A1,3,no,5,HE,,yes?",
        "1.23E+11,4,no,-5,gone,,",
        ",5,no,5,HE,,",
    ]
    with pytest.raises(Declined) as refusal:
        read("\n".join([CLEAN.split()[0], *rows]))
    for expected in (
        "row 2, column he: 'maybe' is not yes or no",
        "row 3, column accession: 'A*' has a character",
        "row 3, column follow_up_months: the length of follow-up is needed",
        "row 4, column ascites: 'yes?'",
        "row 4, column accession: A1 is already in row 2",
        "row 5, column accession: '1.23E+11' has lost digits",
        "row 5, column follow_up_months: -5 is not between",
        "row 5, column ended: 'gone' is not one of",
        "row 6, column ended: ended by HE, but the outcome is no",
        "row 6, column accession: an accession number or a study UID is needed",
        "has 10 problems",
    ):
        assert expected in str(refusal.value)


def test_nothing_is_guessed_about_columns(read):
    with pytest.raises(Declined, match="follow_up does not say its unit"):
        read(CLEAN.replace("follow_up_months", "follow_up"))
    with pytest.raises(Declined, match="name the outcome's with --outcome"):
        read(CLEAN.replace(",he,", ",result,"))
    assert meaning(read(CLEAN.replace(",he,", ",result,"), outcome="Result")) == meaning(read(CLEAN))
    assert "Ignored: acsites" in read(CLEAN.replace("ascites", "acsites")).account


@pytest.mark.parametrize(
    ("cells", "fate"),
    [
        ("yes,24,", Fate.EVENT),
        ("yes,5,death", Fate.EVENT),
        (",5,HE", Fate.EVENT),
        ("yes,25,HE", Fate.LATE),
        ("no,24,", Fate.FREE),
        ("no,30,death", Fate.FREE),
        ("no,5,death", Fate.DIED),
        ("no,5,transplant", Fate.TRANSPLANTED),
        ("no,5,complete", Fate.LOST),
        (",5,lost", Fate.LOST),
        (",5,death", None),
        (",,", None),
    ],
)
def test_the_target_is_he_first_and_within_two_years(read, cells, fate):
    (record,) = read(f"accession,he,follow_up_months,ended\nA,{cells}").records
    assert fate_of(record, HE) is fate


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("accession,he,follow_up_months,ended\nA,yes,30,death", "past the horizon; give the time to HE"),
        ("accession,he,follow_up_months\nA,no,5", "follow-up was short"),
        ("accession,he,follow_up_months,ended\nA,,,HE", "length of follow-up is needed"),
        ("accession,HE (0 = yes; 1 = no)\nA,1", "name the outcome's with --outcome"),
        ('accession,he,note\nA,1,"see above\nB,0,\nC,0,', "row 2 opens a quotation mark"),
        ("accession,he,outcome\nA,1,0", "could be outcome or he"),
        ("accession,event,time\nA,1,5", "time does not say its unit"),
    ],
)
def test_an_outcome_that_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(Declined, match=cause):
        read(text)


def test_a_death_column_is_an_ending_and_other_durations_are_no_follow_up(read):
    sheet = read("accession,he,days_to_he,died,days_to_discharge\nA,no,100,yes,5\nB,no,100,no,5")
    assert [fate_of(record, HE) for record in sheet.records] == [Fate.DIED, Fate.LOST]


def test_a_workbook_with_a_tab_for_each_centre_is_not_read_in_part(tmp_path):
    book = openpyxl.Workbook()
    for page in (book.active, book.create_sheet()):
        page.append(["accession", "he"]), page.append([page.title, 1])
    book.save(tmp_path / "cohort.xlsx")
    with pytest.raises(Declined, match="several of its tabs"):
        read_cohort_sheet(tmp_path / "cohort.xlsx", HE, ColumnNames())
