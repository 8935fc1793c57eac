import numpy as np
import pytest
from pydicom import Dataset
from pydicom.uid import JPEGExtended12Bit

from analysis.errors import Declined
from analysis.series.acquisition import age_in_years
from analysis.series.files import Instance, Series
from analysis.series.rules import SeriesRules
from analysis.series.screening import screen
from analysis.volume import Volume
from tests.support.scans import slices_of


def screened(rules=None, *, thickness=5.0, length=100, **attributes):
    image = Volume.axial(np.zeros((int(length / thickness), 2, 2), np.int16), (thickness, 1, 1))
    instances = tuple(Instance(None, header) for header in slices_of(image, **attributes))
    return screen(Series(instances), rules or SeriesRules())


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        (
            {"SOPClassUID": "1.2.840.10008.5.1.4.1.1.4", "Modality": "MR"},
            "not a CT image series .modality MR",
        ),
        ({"Modality": "OT"}, "not a CT image series .modality OT"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, "only localizers"),
        ({"ImageType": ["DERIVED", "SECONDARY", "AXIAL"]}, "derived"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "AXIAL", "VMI"]}, "computed image .VMI"),
        ({"SeriesDescription": "DE_Abdomen_VNC 3.0"}, "computed image .VNC"),
        ({"SeriesDescription": "Virtual Unenhanced"}, "computed"),
        ({"SeriesDescription": "Abd 70keV"}, "computed"),
        ({"SeriesInstanceUID": ""}, "UIDs are blank"),
        ({"BodyPartExamined": "HEAD"}, "body part is HEAD"),
        ({"RescaleType": "MGML"}, "Hounsfield"),
        ({"LossyImageCompression": "01"}, "lossy"),
        ({"thickness": 10.0}, "10 mm thick"),
        ({"length": 20}, "covers only 20 mm"),
    ],
)
def test_headers_that_rule_a_series_out(attributes, reason):
    with pytest.raises(Declined, match=reason):
        screened(**attributes)


def test_a_lossy_syntax_counts_where_the_header_does_not_own_up_to_it():
    series = screened().series
    series.instances[3].header.file_meta.TransferSyntaxUID = JPEGExtended12Bit
    with pytest.raises(Declined, match="lossy"):
        screen(series, SeriesRules())


def test_a_coronal_series_is_not_axial():
    image = Volume.axial(np.zeros((20, 20, 2), np.int16), (5, 5, 1))
    coronal = Volume(image.array, image.affine[:, [1, 0, 2, 3]])
    with pytest.raises(Declined, match="not axial"):
        screen(Series(tuple(Instance(None, header) for header in slices_of(coronal))), SeriesRules())


def test_the_sites_rules_apply():
    assert screened(SeriesRules(allow_derived=True), ImageType=["DERIVED", "SECONDARY"]).frames
    rules = SeriesRules(skip_words=("biopsy",))
    assert screened(rules, SeriesDescription="Prebiopsy", BodyPartExamined="CHEST").frames
    with pytest.raises(Declined, match="'biopsy'"):
        screened(rules, SeriesDescription="Liver_BIOPSY plan")


@pytest.mark.parametrize(
    ("agent", "route", "expected"),
    [
        ("", "", False),
        ("NONE", "", False),
        ("Gastrografin", "", False),
        ("Omnipaque", "Oral", False),
        ("Omnipaque", "", True),
        ("Oral & Omnipaque", "Oral & IV", True),
        ("APPLIED", "", True),
    ],
)
def test_oral_contrast_is_no_contrast_agent(agent, route, expected):
    assert screened(ContrastBolusAgent=agent, ContrastBolusRoute=route).agent_in_header is expected


def test_rank_prefers_no_agent_then_a_soft_kernel_then_thin_slices_then_length():
    best_first = [
        screened(thickness=1.0),
        screened(length=200),
        screened(),
        screened(thickness=1.0, ConvolutionKernel=["I70f", "2"]),
        screened(thickness=1.0, ContrastBolusAgent="IV"),
    ]
    ranks = [candidate.rank for candidate in best_first]
    assert ranks == sorted(set(ranks))


@pytest.mark.parametrize(
    ("age", "born", "expected"),
    [
        ("049Y", "", 49),
        ("030M", "", 2),
        ("", "20080305", 17),
        ("", "20080304", 18),
        ("060Y", "20150101", 11),
        ("", "00000000", None),
    ],
)
@pytest.mark.parametrize("dated", ["StudyDate", "AcquisitionDate"])
def test_age(age, born, dated, expected):
    header = Dataset()
    header.update({"PatientAge": age, "PatientBirthDate": born, dated: "20260304"})
    assert age_in_years(header) == expected
