"""Each public scan gets the outcome that its README gives."""

from pathlib import Path

import numpy as np
import pytest
from pydicom import dcmread
from pydicom.uid import JPEGLSLossless

from analysis.images import read_ct
from analysis.orientation import Turn
from dicom_node.config import Config, Report, Segmentation
from dicom_node.demo import WEIGHTS
from dicom_node.pipeline import load_networks
from models.coefficients import import_model
from tests.shared import shared
from tests.support import outside
from tests.support.further import FIBROSIS, HCC, MEAN, PANCREATITIS, answers, model
from tests.support.reports import segment_points
from tests.support.scans import answer, saved, slices_of, stored_otherwise

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    weights = Segmentation(weights=shared("standin-weights"))
    config = Config(data_dir="unused", segmentation=weights, report=Report(standard_title=True))
    networks, he = load_networks(config), import_model(shared("test-model.csv"), None)

    def analyse(folder, **options):
        out = tmp_path_factory.mktemp("result")
        return answer(folder, out, **{"outliner": networks, "models": [he], "config": config} | options), out

    return analyse


@pytest.fixture(scope="module")
def noncontrast(analyse):
    return analyse(shared("data/ct-noncontrast"))


def test_the_unenhanced_scan_is_scored_in_valid_objects(noncontrast):
    outcome, out = noncontrast
    assert 0 < outcome.result.risks[0].probability < 1
    assert outcome.result.findings.contrast.aorta_hu == pytest.approx(42, abs=3)
    objects = list(out.glob("*.dcm"))
    assert [outside.dciodvfy(path) for path in objects] == [[], [], []]
    assert outside.dcentvfy(*objects, shared("data/ct-noncontrast/dicom/1-01.dcm")) == []
    assert outside.pixelmed(out / "sr.dcm") == []


def compressed(image):
    slices = slices_of(image)
    for one in slices:
        one.compress(JPEGLSLossless)
    return slices


@pytest.mark.parametrize(
    "store",
    [
        lambda image: slices_of(stored_otherwise(image, (2,))),
        lambda image: slices_of(stored_otherwise(image, (0,)))[::-1],
        lambda image: slices_of(stored_otherwise(image, (1, 2)), PatientPosition="HFP"),
        compressed,
    ],
    ids=["flipped", "reversed", "prone", "compressed"],
)
def test_the_same_scan_stored_otherwise(analyse, noncontrast, tmp_path, store):
    outcome, out = analyse(saved(store(read_ct(shared("data/ct-noncontrast/dicom"))), tmp_path))
    expected = noncontrast[0].result.risks[0].probability
    assert outcome.result.risks[0].probability == pytest.approx(expected, rel=0.005)
    seg, original = dcmread(out / "seg.dcm"), dcmread(noncontrast[1] / "seg.dcm")
    for segment in original.SegmentSequence:
        points = (segment_points(one, segment.SegmentLabel) for one in (seg, original))
        np.testing.assert_allclose(*points, atol=1e-3)


def test_three_phases_without_descriptions_serve_each_model_that_needs_them(analyse, tmp_path):
    slices = [dcmread(path) for path in shared("data/ct-three-phase").rglob("*.dcm")]
    folders = {one.SeriesInstanceUID: Path(one.filename).parent.name for one in slices}
    for one in slices:
        one.SeriesDescription = ""
    models = [model("he", f"spleen.{MEAN}"), FIBROSIS, PANCREATITIS]
    outcome, out = analyse(
        saved(slices, tmp_path), models=models, vouched={one.recipe: "the test" for one in models}
    )
    assert answers(outcome.result) == dict.fromkeys(("he", "fibrosis", "pancreatitis"), "scored")
    assert {folders[note.uid]: note.use for note in outcome.series} == {
        "pre": "the most suitable unenhanced series of the abdomen",
        "arterial": "the arterial phase",
        "venous": "the portal phase",
    }
    plain, arterial, portal = outcome.result.features[FIBROSIS.name].values()
    assert 35 < plain < arterial < portal - 30
    assert [outside.dciodvfy(path) for path in out.glob("*.dcm")] == [[]] * 5


def test_the_mr_is_declined_for_lacking_phases(analyse):
    networks = load_networks(Config(data_dir="unused", segmentation=Segmentation(weights=WEIGHTS)))
    options = {"outliner": networks, "models": [HCC], "vouched": {HCC.recipe: "the test"}}
    outcome, out = analyse(shared("data/mr-liver"), **options)
    assert answers(outcome.result)[HCC.recipe].startswith("the study lacks the unenhanced")
    assert [outside.dciodvfy(path) for path in out.glob("*.dcm")] == [[]]


def test_a_scan_that_cuts_the_liver_gets_no_probability(analyse, tmp_path):
    image = read_ct(shared("data/totalsegmentator-examples/example_ct.nii.gz"))
    (risk,) = analyse(saved(slices_of(Turn.to_standard(image).apply(image)), tmp_path))[0].result.risks
    assert risk.probability is None
    assert "the liver is cut off by the edge of the scan" in risk.withheld


def test_the_venous_slab_is_declined_by_its_pixels_once_it_has_uids(analyse, tmp_path):
    slab = read_ct(shared("data/totalsegmentator-examples/example_ct_dicom"))
    assert "contrast-enhanced" in analyse(saved(slices_of(slab), tmp_path))[0].declined


@pytest.mark.parametrize(
    ("folder", "reason"),
    [
        ("ct-arterial-labelled", "contrast-enhanced"),
        ("totalsegmentator-examples/example_ct_dicom", "UIDs are blank"),
        ("mr-liver", "not a CT"),
        ("awkward/ge_tilt_uneven", "body part is HEAD"),
        ("awkward/philips_phantom_tilt", "body part is BRAIN"),
        ("awkward/philips_phantom_localizer", "localizers"),
        ("awkward/pcir_tiny/CT2N", "localizers"),
        ("awkward/pcir_tiny/CT5N", "covers only 12 mm"),
        ("awkward/single/eCT_Supplemental.dcm", "derived"),
        ("awkward/single/explicit_VR-UN.dcm", "covers only 0 mm"),
        ("awkward/charsets/chrH31.dcm", "not a CT"),
    ],
)
def test_declined_with_its_reason(analyse, tmp_path, folder, reason):
    source = shared(f"data/{folder}")
    if source.is_file():
        (tmp_path / source.name).symlink_to(source)
    outcome, out = analyse(source if source.is_dir() else tmp_path)
    assert reason in outcome.declined
    assert list(out.iterdir()) == []
