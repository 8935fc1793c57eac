"""What a study gets when it comes a second time."""

from copy import deepcopy
from dataclasses import replace

import pytest
from pydicom import dcmread
from pydicom.uid import generate_uid

from analysis.outliners import NetworkOutliner
from analysis.supplied import SuppliedMasks
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from tests.support.scans import MODEL, KnownLabels, answer, phantom, saved, slices_of


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder, slices = tmp_path_factory.mktemp("first"), slices_of(PatientID="ALICE")
    return slices, answer(saved(slices, folder / "ct"), folder).result, folder


def changed(slices, *, new_uids=False, **attributes):
    copies = deepcopy(slices)
    for one in copies:
        one.update(attributes | ({"SOPInstanceUID": generate_uid()} if new_uids else {}))
    return copies


def again(first, tmp_path, slices, **options):
    return answer(saved(slices, tmp_path / "ct"), tmp_path, previous=first[1], **options)


def test_nothing_new_means_no_new_result_and_no_network_run(first, tmp_path):
    slices, engine = first[0], KnownLabels(phantom().labels)
    twin = changed(slices, new_uids=True, SeriesInstanceUID="1.1")
    localizer = changed(slices[:1], new_uids=True, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    study = changed(slices, new_uids=True) + twin + localizer
    outcome = again(first, tmp_path, study, outliner=NetworkOutliner(engine))
    assert (outcome.result, outcome.declined, engine.calls) == (None, None, [])


@pytest.mark.parametrize(
    ("correction", "scored"),
    [
        ({"PatientID": "BOB"}, True),
        ({"AccessionNumber": "A2"}, True),
        ({"RescaleIntercept": -1020}, True),
        ({"PatientAge": "012Y"}, False),
        ({"ContrastBolusAgent": "IV"}, False),
    ],
)
def test_a_correction_under_the_same_uids_gives_a_new_version(first, tmp_path, correction, scored):
    result = again(first, tmp_path, changed(first[0], **correction)).result
    assert (result.version, result.risks[0].probability is not None) == (2, scored)


def test_images_under_an_id_that_was_corrected_no_longer_count(first, tmp_path):
    study = first[0] + changed(first[0], new_uids=True, SeriesInstanceUID="9.9", PatientID="BOB")
    assert "disagree on who the patient is" in again(first, tmp_path, study).declined
    assert again(first, tmp_path, study, patient_id="BOB").result.series.uid == "9.9"
    assert dcmread(tmp_path / "sr.dcm").PatientID == "BOB"


def test_a_result_whose_series_turns_out_unsuitable_is_withdrawn_on_the_picture_too(first, tmp_path):
    outcome = again(first, tmp_path, changed(first[0], SeriesDescription="VNC"))
    assert [item.kind.name for item in outcome.written] == ["SR", "SUMMARY"]
    assert "computed image" in outcome.result.failure
    assert outcome.result.replaces.report_uid == dcmread(first[2] / "sr.dcm").SOPInstanceUID
    assert answer(tmp_path / "ct", tmp_path / "third", previous=outcome.result).result is None


@pytest.mark.parametrize(
    ("other", "reason"),
    [({"PatientID": "BOB"}, "another patient"), ({"SeriesInstanceUID": "9.9"}, "another series")],
)
def test_a_seg_is_used_only_on_what_it_was_drawn_on(first, tmp_path, other, reason):
    masks = replace(SuppliedMasks.read(first[2] / "seg.dcm"), engine=KnownLabels(phantom().labels))
    assert reason in answer(saved(changed(first[0], **other), tmp_path), tmp_path, outliner=masks).declined


def test_a_feature_that_cannot_be_computed_withholds_the_probability_alone(tmp_path):
    image = phantom().image.with_array(phantom().image.array.copy())
    liver = phantom().labels.array == 5
    image.array[liver] += 30000 * (liver.cumsum()[liver.ravel()] % 40000 == 20000).astype("int16")
    term = Term(feature="liver.wavelet-LLL_glcm_Contrast", mean=0, scale=1, coefficient=1)
    fine_bins = MODEL.method.model_copy(
        update={"settings": MODEL.method.settings.model_copy(update={"bin_width": 5})}
    )
    model = MODEL.model_copy(update={"radiomics": Predictor(intercept=0, terms=(term,)), "method": fine_bins})
    result = answer(saved(slices_of(image), tmp_path / "ct"), tmp_path, models=[model]).result
    assert result.risks[0].withheld == ("the liver could not be measured as the model needs",)
    assert len(result.measurements) == 9


def test_the_same_result_made_twice_has_the_same_uids_and_another_has_not(first, tmp_path):
    def uids(folder):
        return {dcmread(path).SOPInstanceUID for path in folder.glob("*.dcm")}

    answer(first[2] / "ct", tmp_path / "same")
    answer(first[2] / "ct", tmp_path / "other", models=())
    assert uids(tmp_path / "same") == uids(first[2])
    assert len(uids(tmp_path / "other") | uids(first[2])) == 6


def test_a_retry_gives_a_new_version_only_if_something_differs(first, tmp_path):
    assert again(first, tmp_path, first[0], afresh=True).result is None
    assert again(first, tmp_path, first[0], afresh=True, models=()).result.version == 2


def test_stray_images_after_retention_do_not_replace_a_good_result(first, tmp_path):
    assert again(first, tmp_path, first[0][10:40], purged=True).result is None
    assert again(first, tmp_path, changed(first[0], PatientAge="012Y"), purged=True).result.version == 2


def test_only_an_operator_lifts_a_retraction(first, tmp_path):
    notice = first[1].model_copy(
        update={"retracted": True, "failure": "wrong", "findings": None, "risks": ()}
    )
    twin = saved(changed(first[0], new_uids=True, SeriesInstanceUID="1.1"), tmp_path / "ct")
    assert answer(twin, tmp_path, previous=notice).result is None
    assert answer(twin, tmp_path, previous=notice, afresh=True).result.risks[0].probability > 0
