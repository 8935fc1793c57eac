"""Headers that hospitals really send still give valid results under the same patient."""

import pytest
from pydicom import config, dcmread

from tests.shared import shared
from tests.support import outside
from tests.support.scans import answer, saved, slices_of

NAMES = ("seg.dcm", "sr.dcm", "summary.dcm")
ABSENT = "AccessionNumber StudyID PatientBirthDate PatientSex StudyTime SliceThickness PatientID".split()


def results_for(folder, absent=(), **attributes):
    with config.disable_value_validation():
        slices = slices_of(**attributes)[28:40]
        for one in slices:
            for keyword in absent:
                delattr(one, keyword)
        answer(saved(slices, folder / "ct"), folder, models=())
    for name in NAMES:
        assert outside.dciodvfy(folder / name) == []
    return [dcmread(folder / name) for name in NAMES]


def test_absent_attributes(tmp_path):
    assert [dataset.PatientName for dataset in results_for(tmp_path, ABSENT)] == ["PHANTOM^ABDOMEN"] * 3


def test_malformed_attributes_are_mended_and_the_patient_is_kept(tmp_path):
    malformed = {
        "PatientSex": "U",
        "PatientBirthDate": "00000000",
        "StudyTime": "09:30:15",
        "PatientAge": "60",
    }
    kept = {
        "PatientID": "007",
        "IssuerOfPatientID": "NORTH",
        "AccessionNumber": "A1",
        "StudyDate": "20200229",
    }
    for dataset in results_for(tmp_path, **malformed, **kept):
        assert (dataset.PatientSex, dataset.PatientBirthDate, dataset.StudyTime) == ("", "", "093015")
        assert {keyword: dataset.get(keyword) for keyword in kept} == kept


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("", "Doe^Jo"),
        ("ISO_IR 6", "Doe^Jo"),
        ("ISO 2022 IR 100", "Müller^Jörg"),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎"),
        (["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동"),
    ],
)
def test_character_sets(tmp_path, character_set, name):
    word = name.split("^")[1]
    results = results_for(
        tmp_path, SpecificCharacterSet=character_set, PatientName=name, SeriesDescription=word
    )
    assert [dataset.PatientName for dataset in results] == [name] * 3
    assert any(f'"{word}"' in item.get("TextValue", "") for item in results[1].ContentSequence)


@pytest.mark.slow
@pytest.mark.parametrize("sample", "Arab Fren Germ Greek H31 H32 Hbrw I2 Russ X1 X2".split())
def test_names_in_real_encodings(tmp_path, sample):
    source = dcmread(shared(f"data/awkward/charsets/chr{sample}.dcm"))
    results = results_for(
        tmp_path, SpecificCharacterSet=source.SpecificCharacterSet, PatientName=source.PatientName
    )
    assert [str(dataset.PatientName) for dataset in results] == [str(source.PatientName)] * 3


def test_an_id_whose_bytes_break_their_character_set_goes_back_as_it_came(tmp_path):
    slices = slices_of(SpecificCharacterSet="ISO_IR 192", PatientID=b"\xc41234.")[28:40]
    answer(saved(slices, tmp_path / "ct"), tmp_path, models=())
    assert [dcmread(tmp_path / name).get_item("PatientID").value for name in NAMES] == [b"\xc41234."] * 3
