"""Models that need contrast phases, through store, dispatcher and reviser, with outlines that are looked up."""

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import dcmread

from analysis.regions.names import Region
from analysis.scan_kinds import Phase
from analysis.segmentation.tasks import ORGANS, SCOUT
from dicom_node.config import Config
from dicom_node.results.written import Kind
from dicom_node.service.dispatcher import Dispatcher
from dicom_node.store.overview import show_job
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from tests.support import outside
from tests.support.bench import MODEL, Bench
from tests.support.clinical import WOMAN, message
from tests.support.further import FIBROSIS, HCC, MEAN, PANCREATITIS, THREE, answers, model
from tests.support.node import write_config
from tests.support.phases import flat, phased_study
from tests.support.reports import edited, segment_points, words
from tests.support.scans import answer, phantom, saved


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    with open_store(Config.read(write_config(tmp_path)), lambda: bench.now) as bench.store:
        for bundle in (MODEL, FIBROSIS, PANCREATITIS, HCC):
            Shelf(bench.store.folder.models).activate(bundle)
        yield bench


def work_off(bench, seconds=31):
    bench.settle(seconds=seconds)
    while job := bench.store.studies.claim():
        Dispatcher(bench.store, bench).handle(job)
    return bench.settle(seconds=0)


def test_each_confirmed_model_runs_and_each_series_is_segmented_once(bench):
    study = phased_study(THREE, moved=10, **WOMAN)
    result = bench.scan(flat(study), ("fibrosis", "pancreatitis", "hcc-survival"))
    assert answers(result).keys() == {"he", "fibrosis", "pancreatitis"}  # there is no MR
    assert (answers(result)["fibrosis"], answers(result)["pancreatitis"]) == ("scored", "scored")
    assert [bench.parts.count(part) for part in (SCOUT, ORGANS)] == [3, 2]

    # Outlines that had not followed the patient would take in fat and vessels.
    liver = phantom().labels.array == 5
    plain, arterial, portal = result.features[FIBROSIS.name].values()
    assert plain == pytest.approx(np.median(phantom().image.array[liver]), abs=4)
    assert plain < arterial < portal - 20
    folder = bench.store.folder.result(1, 1)
    segs = {path.name: dcmread(path) for path in folder.glob("seg*.dcm")}
    assert {name: seg.ReferencedSeriesSequence[0].SeriesInstanceUID for name, seg in segs.items()} == {
        "seg.dcm": study[Phase.UNENHANCED][0].SeriesInstanceUID,
        **dict.fromkeys(
            ("seg-fibrosis.dcm", "seg-pancreatitis.dcm"), study[Phase.PORTAL][0].SeriesInstanceUID
        ),
    }
    points = segment_points(segs["seg-fibrosis.dcm"], "Right lobe slice")
    assert (np.ptp(points[:, 2]), points[:, 0].max() < 190) == (0, True)
    assert "right lobe slice is an automatic approximation" in words(bench.object(Kind.SR))
    assert [outside.dciodvfy(path) for path in folder.glob("*.dcm")] == [[]] * 5
    assert bench.deliver() == ["SEG"] * 3 + ["SR", "SUMMARY"]
    assert bench.scan(flat(study)).version == 1


def test_a_model_runs_once_data_confirms_it_and_the_organs_seg_stays(bench):
    assert answers(bench.scan(flat(phased_study(THREE, **WOMAN)))).keys() == {"he"}
    seg, _ = bench.object(Kind.SEG), bench.deliver()
    bench.tell(message("ADT^A08", "DG1|1||B18.2^^I10||2020"))
    result = work_off(bench)
    assert (result.version, answers(result)["fibrosis"], bench.parts.count(ORGANS)) == (2, "scored", 2)
    assert (bench.object(Kind.SEG), bench.deliver()) == (seg, ["SEG", "SR", "SUMMARY"])
    assert seg.SOPInstanceUID in str(bench.object(Kind.SR).CurrentRequestedProcedureEvidenceSequence[0])
    assert work_off(bench, 700).version == 2


def test_a_missing_phase_is_waited_for_then_named_and_still_taken_when_it_comes(bench):
    study = phased_study(THREE, **WOMAN)
    assert answers(bench.scan(flat(study, Phase.UNENHANCED), ("fibrosis",))).keys() == {"he"}
    assert work_off(bench, 500).version == 1
    lacking = answers(work_off(bench, 100))["fibrosis"]
    assert lacking == "the study lacks the arterial and portal phases (found: unenhanced)"
    assert answers(last := bench.scan(flat(study, Phase.ARTERIAL, Phase.PORTAL)))["fibrosis"] == "scored"
    assert bench.scan(flat(study)) == last


@pytest.mark.parametrize("kind", ["head", "plain", "damaged"])
def test_a_study_that_was_never_meant_for_the_model_gets_no_word_of_it(bench, kind):
    more = {"BodyPartExamined": "HEAD"} if kind == "head" else {}
    slices = flat(phased_study([Phase.UNENHANCED], **WOMAN, **more))
    if kind == "damaged":
        del slices[30:33]
    bench.tell(message("ADT^A08", "DG1|1||B18.2^^I10||2020"))
    first = bench.scan(slices, ("he",) if kind == "plain" else ("fibrosis",))
    assert (first is None, work_off(bench, 700)) == (kind == "head", first)


def test_a_phase_that_cannot_be_used_is_named(bench):
    bench.scan(flat(phased_study([Phase.PORTAL], LossyImageCompression="01")), ("pancreatitis",))
    assert "series 4: it has been through lossy" in answers(work_off(bench, 700))["pancreatitis"]


def test_a_chest_series_of_the_same_phase_does_not_displace_the_abdomen(tmp_path):
    abdomen = flat(phased_study([Phase.PORTAL], SliceThickness=6))
    chest = flat(phased_study([Phase.PORTAL], StudyInstanceUID=abdomen[0].StudyInstanceUID))[33:]
    folder = saved(abdomen + chest, tmp_path / "ct")
    result = answer(folder, tmp_path, models=[PANCREATITIS], vouched={"pancreatitis": "the test"}).result
    assert (answers(result), result.series.uid) == ({"pancreatitis": "scored"}, abdomen[0].SeriesInstanceUID)


def test_a_further_model_that_keeps_failing_does_not_cost_the_organs_result(bench, monkeypatch):
    monkeypatch.setattr("dicom_node.pipeline.examine", lambda *_: np.empty(2**50))
    assert bench.scan(flat(phased_study([Phase.UNENHANCED, Phase.PORTAL])), ("he", "pancreatitis")) is None
    work_off(bench, 5000)
    assert answers(work_off(bench, 5000)) == {
        "he": "scored",
        "pancreatitis": "its analysis failed; the node's log says how",
    }


def test_a_correction_changes_only_the_phase_that_it_was_drawn_on(bench):
    Shelf(bench.store.folder.models).activate(model("child-pugh", f"liver.portal.{MEAN}"))
    study = phased_study(THREE, SeriesInstanceUID="1.2.3", FrameOfReferenceUID="1.2.4")
    for number, phase in enumerate(THREE):
        for one in study[phase]:
            one.AcquisitionNumber = number + 1
    bench.scan(flat(study), ("he", "child-pugh"))
    seg, _ = edited(dcmread(bench.store.folder.result(1, 1) / "seg-child-pugh.dcm"))
    assert [exam.findings.corrected for exam in bench.scan([seg]).exams] == [(), (Region.LIVER,)]
    seg, _ = edited(seg, keep=0.9)
    del seg.ReferencedSeriesSequence, seg.SourceImageSequence
    seg.ContentTime = "235959"
    bench.scan([seg])
    assert work_off(bench).unapplied == "the file does not say which images it was drawn on"


def test_a_portal_phase_alone_is_declined_until_its_model_is_meant_and_its_outlines_can_be_corrected(bench):
    portal = flat(phased_study([Phase.PORTAL], **WOMAN))
    assert bench.scan(portal) is None
    assert show_job(bench.store.database, 1)["state"] == "declined"
    assert answers(first := bench.scan(portal[:1], ("pancreatitis",))) == {"pancreatitis": "scored"}
    seg, _ = edited(dcmread(bench.store.folder.result(1, 1) / "seg-pancreatitis.dcm"), "Pancreas")
    assert bench.scan([seg]).findings.stand_in is first.findings.stand_in is Region.PERIPANCREATIC_REGION
    seg, volume = edited(seg, "Peripancreatic region")
    seg.ContentTime = "235959"
    (exam,) = bench.scan([seg]).exams
    assert "the model was trained on automatic ones" in words(bench.object(Kind.SR))
    assert (exam.findings.stand_in, exam.findings.measurements[1].volume_ml) == (None, pytest.approx(volume))
    bench.age(8)
    assert bench.scan(portal[:20]).exams == (exam,)


def test_a_phase_that_stops_short_or_is_another_patients_withholds_the_model(tmp_path):
    study = phased_study(THREE)
    other = phased_study([Phase.ARTERIAL], seed=25, StudyInstanceUID=study[Phase.PORTAL][0].StudyInstanceUID)
    for name, arterial in (("short", study[Phase.ARTERIAL][34:]), ("other", flat(other))):
        folder = saved([*flat(study, Phase.UNENHANCED, Phase.PORTAL), *arterial], tmp_path / name)
        result = answer(folder, tmp_path, models=[FIBROSIS], vouched={"fibrosis": "the test"}).result
        assert answers(result)["fibrosis"].startswith("the arterial phase does not register")


def test_a_model_of_drawn_regions_needs_them_drawn(tmp_path):
    folder, labels = saved(flat(phased_study([Phase.PORTAL])), tmp_path / "ct"), phantom().labels
    sitk.WriteImage(labels.with_array(np.uint8(202) * (labels.array == 19)).to_sitk(), tmp_path / "drawn.nii")
    options = {"models": [model("pancreatitis", f"peripancreatic_region.{MEAN}", drawn=True)]}
    options["vouched"] = {"pancreatitis": "the test"}
    assert "drawn by hand" in answers(answer(folder, tmp_path, **options).result)["pancreatitis"]
    result = answer(folder, tmp_path, drawn=tmp_path / "drawn.nii", **options).result
    assert answers(result) == {"pancreatitis": "scored"}
    assert result.measurements[1].volume_ml == pytest.approx((labels.array == 19).sum() * labels.voxel_ml)
