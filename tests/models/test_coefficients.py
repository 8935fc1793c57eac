import openpyxl
import pytest

from analysis.errors import Declined, SetupError
from models.bundle import Bundle
from models.coefficients import import_model
from models.predictors.terms import Term

CLEAN = """feature,mean,scale,coefficient
intercept,,,-1.5
liver.original_firstorder_Mean,55,10,-0.4
spleen.wavelet-LLH_firstorder_Energy,250000,1500.5,0.625
"""
TERMS = (
    Term(feature="liver.original_firstorder_Mean", mean=55, scale=10, coefficient=-0.4),
    Term(feature="spleen.wavelet-LLH_firstorder_Energy", mean=250000, scale=1500.5, coefficient=0.625),
)
ABOUT = """
source = "A study at our hospital"
population = "adults with cirrhosis"
[features]
bin_width = 10
spacing = 2
[validation]
auc = 0.8
auc_low = 0.7
auc_high = 0.9
patients = 100
how = "an external test"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, about=None):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "about.toml").write_text(about or "")
        return import_model(tmp_path / "table.csv", tmp_path / "about.toml" if about else None)

    return load


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").upper(),
        "Our model, second fit\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("250000", '"250,000"').replace("-0.4", "\u22120.4").replace("intercept", "(Intercept)"),
        "feature;mean;scale;coefficient\nintercept;;;-1,5\nliver.original_firstorder_Mean;55;10;-0,4\n"
        "spleen.wavelet.LLH_firstorder_Energy;250.000;1.500,5;0,625\n",
    ],
)
def test_a_table_as_people_save_it(load, text):
    predictor = load(text).radiomics
    assert (predictor.intercept, predictor.terms) == (-1.5, TERMS)


def test_a_workbooks_true_numbers_say_nothing_of_its_typed_ones(tmp_path):
    def read(*numbers):
        book = openpyxl.Workbook()
        for row in (CLEAN.split()[0].split(","), ["intercept", None, None, 1], [TERMS[0].feature, *numbers]):
            book.active.append(row)
        book.save(tmp_path / "model.xlsx")
        (term,) = import_model(tmp_path / "model.xlsx", None).radiomics.terms
        return term.mean, term.scale, term.coefficient

    assert read("3,5", 1.125, "1,250") == (3.5, 1.125, 1.25)
    assert read("1,200,000", 1.125, "1,250") == (1200000, 1.125, 1250)
    with pytest.raises(Declined, match=r"'1,250' could be 1250 or 1\.25"):
        read(3.5, 1, "1,250")


def test_a_workbook_whose_table_is_on_its_second_page(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "none"])
    page = book.create_sheet()
    for line in CLEAN.splitlines():
        page.append([float(cell) if cell[-1:].isdigit() else cell for cell in line.split(",")])
    book.save(tmp_path / "model.xlsx")
    assert import_model(tmp_path / "model.xlsx", None).radiomics.terms == TERMS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CLEAN.replace("_Mean", "_Maen"),
            "row 3, column feature.*did you mean liver.original_firstorder_Mean",
        ),
        (CLEAN.replace(",10,", ",0,"), "row 3, column scale: must be above 0"),
        (CLEAN.replace(",55,", ",,"), "row 3, column mean: a number is needed"),
        (CLEAN.replace(",55,", ",inf,"), "'inf' is not a number"),
        (CLEAN.replace("-0.4", "-0,4"), "row 3 has 5 cells"),
        (CLEAN.replace("intercept,,,-1.5\n", ""), "no row named intercept"),
        (CLEAN + "liver.original_firstorder_Mean,1,1,1", "listed twice"),
        (CLEAN.replace("scale", "sd"), "no header row with the columns feature, mean, scale, coefficient"),
        (
            "feature;mean;scale;coefficient\nintercept;;;1,250\nliver.original_shape_Flatness;1;1;1",
            "1250 or 1.25",
        ),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "no header row"),
    ],
)
def test_a_wrong_table_is_declined_with_its_cause(load, text, cause):
    with pytest.raises(Declined, match=cause):
        load(text)


def test_only_an_account_of_its_origin_makes_a_model_fit_for_use(load, tmp_path):
    assert load(CLEAN).test_only
    bundle = load(CLEAN, ABOUT)
    assert not bundle.test_only
    assert (bundle.method.settings.bin_width, bundle.method.settings.spacing) == (10, 2)
    bundle.save(tmp_path / "bundle")
    assert Bundle.open(tmp_path / "bundle").name == bundle.name != load(CLEAN).name
    with pytest.raises(SetupError, match="validation: this key is required"):
        load(CLEAN, ABOUT.split("[validation]")[0])
