"""The SEG, SR and summary, read back and held against outside validators."""

import io
from datetime import timedelta

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import Dataset, dcmread

from analysis.images import place_on
from analysis.outliners import NetworkOutliner
from analysis.regions.derive import derive_regions
from analysis.regions.islands import drop_islands
from analysis.regions.names import NINE_REGIONS, Region
from analysis.volume import Volume
from dicom_node.config import Report
from dicom_node.results.document import build_pdf, whose
from dicom_node.results.result import Result
from dicom_node.results.wording import percent, provenance, series_description
from tests.support import outside
from tests.support.reports import items, numbers, segment_points, voxel_points, words
from tests.support.scans import (
    DEMO_CONFIG,
    MODEL,
    KnownLabels,
    answer,
    as_enhanced,
    phantom,
    saved,
    slices_of,
    stored_otherwise,
    tilted,
)

STANDARD = DEMO_CONFIG.model_copy(update={"report": Report(standard_title=True)})
NAMES = ("seg.dcm", "sr.dcm", "summary.dcm")


def true_regions():
    return derive_regions(drop_islands(phantom().labels)).regions


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, answer(saved(slices_of(), folder / "ct"), folder, config=STANDARD).result


def test_the_objects_pass_the_validators(done):
    folder, _ = done
    for name in NAMES:
        assert outside.dciodvfy(folder / name) == []
    assert outside.dcentvfy(folder / "ct/0001.dcm", *(folder / name for name in NAMES)) == []
    assert outside.pixelmed(folder / "sr.dcm") == []


def test_dcmqi_reads_the_seg_back_voxel_for_voxel(done, tmp_path):
    outside.run(
        "segimage2itkimage",
        "--inputDICOM",
        done[0] / "seg.dcm",
        "--outputDirectory",
        tmp_path,
        "--mergeSegments",
    )
    (path,) = tmp_path.glob("*.nrrd")
    read_back = place_on(Volume.from_sitk(sitk.ReadImage(path)), phantom().image)
    np.testing.assert_array_equal(read_back.array, true_regions().array)


def test_the_report_opens_with_the_answer_and_ties_each_measurement_to_its_segment(done):
    folder, result = done
    report, seg = dcmread(folder / "sr.dcm"), dcmread(folder / "seg.dcm")
    probability = result.risks[0].probability
    assert report.ContentSequence[0].TextValue == (
        f"TEST ONLY. Risk of hepatic encephalopathy within 2 years: {probability:.0%}, "
        "estimated for test patients."
    )
    assert numbers(report, "Risk of") == [pytest.approx(100 * probability, rel=1e-3)]
    assert report.VerificationFlag == "UNVERIFIED"
    for expected in (
        "research use",
        MODEL.name,
        result.findings.origin.weights,
        "Criteria met: adult",
        "Spleen volume raises",
    ):
        assert expected in words(report)
    groups = [item for item in items(report) if item.ConceptNameCodeSequence[0].CodeValue == "125007"]
    for region, group in zip(NINE_REGIONS, groups, strict=True):
        (reference,) = (item.ReferencedSOPSequence[0] for item in items(group) if item.ValueType == "IMAGE")
        assert reference.ReferencedSOPInstanceUID == seg.SOPInstanceUID
        label = seg.SegmentSequence[reference.ReferencedSegmentNumber - 1].SegmentLabel
        assert label.lower() == region.words
        assert numbers(group, "Volume") == [pytest.approx(len(segment_points(seg, label)) * 0.045, abs=0.051)]
        mean = phantom().image.array[true_regions().array == region.number].mean()
        assert numbers(group, "Mean Attenuation") == [pytest.approx(mean, abs=0.051)]
        # The volume of a part of an organ must not stand under the organ's own code.
        finding, *site = (item.ConceptCodeSequence[0] for item in items(group) if item.ValueType == "CODE")
        is_part = "perihepatic" in region or region is Region.INFERIOR_VENA_CAVA
        schemes = [code.CodingSchemeDesignator for code in (finding, *site)]
        assert schemes == (["99HEPANODE", "SCT"] if is_part else ["SCT"])


def test_the_pdf_says_whose_it_is_above_the_summary(done, tmp_path):
    header = Dataset()
    assert whose(header) == ("No name", "")
    header.PatientName, header.PatientID = "Yamada^Tarou^^Dr=山田^太郎", "007"
    header.PatientBirthDate, header.StudyDate, header.AccessionNumber = "19600229", "20260304", "A1"
    assert whose(header) == (
        "Yamada, Tarou Dr; ID 007; born 1960-02-29",
        "Study of 2026-03-04 with accession number A1",
    )
    summary = dcmread(done[0] / "summary.dcm")
    document = build_pdf(done[1], summary, summary)
    content = document.EncapsulatedDocument
    page = np.asarray(Image.open(io.BytesIO(content[content.index(b"\xff\xd8") :])))
    assert 0.002 < (page[: -summary.Rows] < 100).mean() < 0.2  # black writing on white
    assert document.SourceInstanceSequence[0].ReferencedSOPInstanceUID == summary.SOPInstanceUID
    document.save_as(tmp_path / "pdf.dcm", enforce_file_format=True)
    assert outside.dciodvfy(tmp_path / "pdf.dcm") == []


def test_the_json_is_the_same_result(done):
    assert Result.read(done[0] / "result.json") == done[1]


@pytest.mark.parametrize(
    "store",
    [
        lambda image: slices_of(stored_otherwise(image, (0, 1, 2)), PatientPosition="FFP"),
        lambda image: slices_of(stored_otherwise(image, (1,), swap=True)),
        lambda image: [as_enhanced(slices_of(image)[::-1])],
    ],
    ids=["flipped", "transposed", "enhanced"],
)
def test_storage_changes_neither_the_regions_in_the_patient_nor_the_probability(done, tmp_path, store):
    sources = store(phantom().image)
    result = answer(saved(sources, tmp_path / "ct"), tmp_path).result
    assert result.risks[0].probability == pytest.approx(done[1].risks[0].probability, rel=1e-9)
    seg = dcmread(tmp_path / "seg.dcm")
    np.testing.assert_allclose(
        segment_points(seg, "Spleen"), voxel_points(true_regions(), Region.SPLEEN.number)
    )
    by_uid = {source.SOPInstanceUID: source for source in sources}
    for groups in seg.PerFrameFunctionalGroupsSequence:
        reference = groups.DerivationImageSequence[0].SourceImageSequence[0]
        source = by_uid[reference.ReferencedSOPInstanceUID]
        if "ReferencedFrameNumber" in reference:
            source = source.PerFrameFunctionalGroupsSequence[
                reference.ReferencedFrameNumber - 1
            ].PlanePositionSequence[0]
        assert source.ImagePositionPatient == groups.PlanePositionSequence[0].ImagePositionPatient
    assert outside.dciodvfy(tmp_path / "seg.dcm") == []


def test_the_seg_of_a_tilted_scan_lies_on_the_organs(tmp_path):
    image, labels = (
        volume.with_array(np.pad(volume.array[:61], ((0, 0), (60, 0), (0, 0)), "edge"))
        for volume in (phantom().image, phantom().labels)
    )
    answer(
        saved(slices_of(tilted(image)), tmp_path / "ct"),
        tmp_path,
        outliner=NetworkOutliner(KnownLabels(labels)),
    )
    points = segment_points(dcmread(tmp_path / "seg.dcm"), "Spleen")
    np.testing.assert_allclose(points, voxel_points(drop_islands(labels), 1), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"models": ()}, "no HE model is installed"), ({"indication": None}, "the indication is not confirmed")],
)
def test_without_a_probability_the_report_says_why_and_keeps_the_measurements(tmp_path, options, reason):
    answer(saved(slices_of(), tmp_path / "ct"), tmp_path, **options)
    report = dcmread(tmp_path / "sr.dcm")
    assert f"risk was not estimated: {reason}" in report.ContentSequence[0].TextValue
    assert (len(numbers(report, "Risk of")), len(numbers(report, "Volume"))) == (0, 9)


def test_a_cut_organs_volume_never_passes_for_the_whole(tmp_path):
    result = answer(saved(slices_of()[:35], tmp_path / "ct"), tmp_path).result
    report = dcmread(tmp_path / "sr.dcm")
    cut = [found for found in result.measurements if found.partial]
    assert cut[0].region is Region.LIVER
    assert numbers(report, "Partial organ volume") == [round(found.volume_ml, 1) for found in cut]
    assert len(numbers(report, "Volume")) == len(result.measurements) - len(cut)
    assert numbers(report, "Risk of") == numbers(report, "Liver to spleen volume") == []


def test_a_damaged_series_gets_a_short_valid_report_that_a_later_result_names(tmp_path):
    slices = slices_of()
    first = answer(saved(slices[:30] + slices[31:], tmp_path / "ct"), tmp_path / "1", config=STANDARD).result
    assert sorted(path.name for path in (tmp_path / "1").iterdir()) == ["result.json", "sr.dcm"]
    short = dcmread(tmp_path / "1/sr.dcm")
    assert "could not be analysed, because slices are missing" in short.ContentSequence[0].TextValue
    assert outside.dciodvfy(tmp_path / "1/sr.dcm") == outside.pixelmed(tmp_path / "1/sr.dcm") == []
    assert answer(tmp_path / "ct", tmp_path / "again", previous=first).result is None

    answer(saved(slices, tmp_path / "ct"), tmp_path / "2", previous=first)
    report = dcmread(tmp_path / "2/sr.dcm")
    (named,) = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence
    assert named.ReferencedSOPInstanceUID == short.SOPInstanceUID
    assert "Version 2. Replaces version 1 of 2026-03-04 09:30." in words(report)
    for name in NAMES:
        description = dcmread(tmp_path / "2" / name).SeriesDescription
        assert description.startswith("TEST ONLY v2 ")
        assert description.endswith("replaces v1 of 2026-03-04 09:30")
    assert outside.dciodvfy(tmp_path / "2/sr.dcm") == []
    assert tuple(dcmread(tmp_path / "2/summary.dcm").pixel_array[60, 2]) == (110, 180, 255)


@pytest.mark.parametrize("source", ["weights", "model", "phantom", None])
def test_any_test_material_marks_every_object(tmp_path, source):
    engine = KnownLabels(phantom().labels)
    engine.weights.__dict__["origin"] = engine.weights.origin.model_copy(
        update={"test_only": source == "weights"}
    )
    slices = slices_of() if source == "phantom" else slices_of(ManufacturerModelName="A scanner")
    models = [MODEL.model_copy(update={"test_only": source == "model"})]
    answer(saved(slices, tmp_path / "ct"), tmp_path, outliner=NetworkOutliner(engine), models=models)
    seg, report, summary = (dcmread(tmp_path / name) for name in NAMES)
    marks = [dataset.SeriesDescription.startswith("TEST ONLY") for dataset in (seg, report, summary)]
    marks += ["TEST ONLY" in words(report), bool(summary.pixel_array[2, 2].any())]
    assert marks == [source is not None] * 5


def test_the_summarys_small_print_names_each_phase_once_and_leaves_the_evidence_to_the_report(done):
    organs = done[1].exams[0]
    phases = ("arterial: series 3 (aorta 285 HU)", "portal: series 4 (aorta 144 HU)")
    exams = [
        organs.model_copy(
            update={"findings": organs.findings.model_copy(update={"contrast": None, "phases": some})}
        )
        for some in (phases, phases[1:])
    ]
    result = done[1].but(exams=(organs, *exams))
    assert "of 5 mm. Arterial: series 3. Portal: series 4. Outlines: " in provenance(result, in_full=False)
    assert provenance(result).count("(aorta 144 HU)") == 1


def test_extremes_of_wording(done):
    assert [percent(p) for p in (0.004, 0.0101, 0.5, 0.996)] == ["<1%", "1%", "50%", ">99%"]
    old = (
        done[1]
        .succeeding(done[1], done[1].created)
        .replaces.model_copy(update={"version": 11, "created": done[1].created + timedelta(1)})
    )
    late = done[1].but(version=12, replaces=old)
    assert [series_description(late, kind) for kind in ("summary", "right lobe slice")] == [
        "TEST ONLY v12 Hepanode summary replaces v11 of 2026-03-05 09:30",
        "TEST ONLY v12 right lobe slice replaces v11 of 2026-03-05 09:30",
    ]
