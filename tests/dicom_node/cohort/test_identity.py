from dicom_node.cohort.identity import one_id_each


def test_a_later_row_joins_two_patients_that_seemed_apart():
    ids = [("A", "X"), ("B", "Y"), ("A", "Y"), ("", "Y"), ("C", "Z"), ("", "W"), ("", "")]
    assert list(one_id_each(dict(enumerate(ids))).values()) == ["A", "A", "A", "A", "C", "W", ""]
