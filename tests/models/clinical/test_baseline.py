from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.clinical.baseline import values_at
from models.clinical.criteria import check
from models.clinical.facts import FACTS, Amount, Window
from models.clinical.matching import Patient
from models.clinical.observation import Entry, Merge, Person
from models.clinical.reading import read_value
from tests.support.clinical import SCANNED, baseline, observed

BORN, OTHER_DAY = date(1966, 1, 1), date(1966, 1, 2)


@pytest.mark.parametrize(
    ("name", "history", "expected"),
    [
        ("bilirubin", [(1, -6), (2, -1), (3, 1.5)], 2),
        ("bilirubin", [(1, -7.1), (3, 2.1)], None),
        ("bilirubin", [(1, -1), (2, -1)], 2),
        ("bilirubin", [(1, -3), (None, -1)], 1),
        ("variceal_bleeding", [(0, -20), (1, 1.1)], 0),
        ("peritonitis", [(1, -31)], None),
        ("cirrhosis", [(1, -3000)], 1),
        ("cirrhosis", [(1, -3000), (0, -100)], 0),
        ("cirrhosis", [(0, -400)], None),
        ("encephalopathy", [(1, -3000), (0, -1)], 1),
        ("encephalopathy", [(0, -20), (1, 0.01)], 0),
    ],
)
def test_the_nearest_value_in_its_window_counts(name, history, expected):
    found = baseline(*(observed(name, *one) for one in history)).values.get(name)
    assert (found and found.value) == expected


def test_a_date_alone_covers_its_day_and_a_site_sets_its_own_windows():
    midnight = observed("dialysis", 1, -7 - 9.5 / 24)
    assert baseline(midnight).flag("dialysis") is None
    assert baseline(midnight.model_copy(update={"whole_day": True})).flag("dialysis")
    assert values_at(SCANNED, [midnight], {"dialysis": Window(before=8, after=0)})


def test_grades_and_flags_say_only_what_follows_from_them():
    assert baseline(ascites_grade=2).flag("ascites") is True
    assert baseline(ascites=0).values["ascites_grade"].value == 0
    assert "ascites_grade" not in baseline(observed("ascites", 0, -20), ascites=1).values
    assert baseline(he_grade=0).flag("encephalopathy") is None
    assert baseline(observed("he_grade", 2, -300), he_grade=0).flag("encephalopathy") is True


@given(st.sampled_from([fact for fact in FACTS.values() if isinstance(fact, Amount)]), st.floats(0.01, 0.99))
def test_every_unit_of_a_fact_gives_the_same_value(fact, share):
    value = fact.limits[0] + share * (fact.limits[1] - fact.limits[0])
    for unit, factor in fact.units.items():
        assert read_value(fact, repr(value * factor), unit.upper()).value == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "text", "unit", "problem"),
    [
        ("bilirubin", "12", "", "unit is missing"),
        ("bilirubin", "12", "mmol/L", "'mmol/L' is unknown"),
        ("bilirubin", "205", "mg/dL", "not a possible bilirubin"),
        ("bilirubin", "12 mg/dL", "umol/L", "given as both"),
        ("bilirubin", "1-2", "mg/dL", "unknown"),
        ("bilirubin", "haemolysed", "mg/dL", "not a number"),
        ("albumin", "55", "%", "unknown"),
        ("inr", "80", "%", "unknown"),
        ("platelets", "90", "/L", "unknown"),
        ("ascites", "yes?", "", "not yes or no"),
        ("he_grade", "5", "", "grade from 0 to 4"),
    ],
)
def test_nothing_is_guessed(name, text, unit, problem):
    with pytest.raises(ValueError, match=problem):
        read_value(FACTS[name], text, unit)


@pytest.mark.parametrize(
    ("words", "values", "state"),
    [
        ("bilirubin at least 171 umol/L", {"bilirubin": 10}, "met"),
        ("bilirubin at least 171 umol/L", {"bilirubin": 9.99}, "not met"),
        ("bilirubin at least 171", {"bilirubin": 10}, "unknown"),
        ("INR at least 1.5", {"inr": 1.5}, "met"),
        ("eGFR below 45", {"creatinine": 2.8, "egfr": 60}, "met"),
        ("eGFR below 45", {"egfr": 45}, "not met"),
        ("no HE so far", {"encephalopathy": 1}, "not met"),
        ("no HE so far", {}, "unknown"),
        ("no mass in liver or spleen", {"mass": 0}, "met"),
        ("scanned within a week of admission", {"admission": 1}, "met"),
        ("listed for a transplant", {"cirrhosis": 1}, "unknown"),
    ],
)
def test_criteria_are_checked_from_their_words(words, values, state):
    assert check(words, baseline(**values)).state == state


@pytest.mark.parametrize(
    ("issuer", "own", "other", "matches"),
    [
        ("", [], Person("1"), True),
        ("A", [], Person("1", "a"), True),
        ("A", [], Person("01", "A"), False),
        ("A", [], Person("1", "B", BORN, "F"), False),
        ("A", [], Person("1", "A", OTHER_DAY), False),
        ("A", [], Person("1", "A", BORN, "M"), False),
        ("A", [], Person("1"), False),
        ("A", [], Person("1", "", BORN), True),
        ("", [], Person("1", "A", BORN), True),
        ("A", ["A", "B"], Person("1"), True),
        ("A", ["A", "B"], Person("1", "B"), True),
        ("OUTSIDE", ["A"], Person("1", "", BORN), False),
        ("", ["A"], Person("1", "OUTSIDE", BORN), False),
    ],
)
def test_who_is_the_same_patient(issuer, own, other, matches):
    assert Patient.of(Person("1", issuer, BORN, "F"), [], own).is_(other) is matches


def test_merges_chain_both_ways_unless_the_birth_date_says_otherwise():
    merges = [Merge(Person("3", "", BORN), Person("2")), Merge(Person("2"), Person("1"))]
    merges.append(Merge(Person("9", "", OTHER_DAY), Person("3")))
    for start in "123":
        assert {number for number, _ in Patient.of(Person(start, "", BORN), merges, []).aliases} == set("123")


def test_images_without_an_id_or_with_sources_that_disagree_get_nothing():
    entries = [Entry(Person("1", "", born), observed("inr", 2)) for born in (BORN, OTHER_DAY)]
    assert Patient.of(Person("1"), [], []).share_of(entries)[1:] == (
        [],
        ["its sources disagree on birth date or sex"],
    )
    assert Patient.of(Person("1"), [], []).share_of(entries[:1])[0].born == BORN
    assert not Patient.of(Person(""), [], []).is_(Person(""))
