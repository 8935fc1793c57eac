import numpy as np
import pytest
import SimpleITK as sitk
from pydicom.uid import LegacyConvertedEnhancedMRImageStorage
from scipy.spatial.transform import Rotation

from analysis.errors import Declined
from analysis.scan_kinds import Modality
from analysis.series.acquisition import describe_acquisition
from analysis.series.files import Instance, Series, find_series
from analysis.series.grouping import one_patient, split_acquisitions
from analysis.series.rules import SeriesRules
from analysis.series.scan import read_scan
from analysis.series.screening import screen
from analysis.series.stack import build_stack, main_frames
from analysis.volume import Volume
from tests.shared import shared
from tests.support.mr import as_enhanced_mr, item, mr_slices
from tests.support.scans import saved, slices_of, stored_otherwise, tilted

ONE_SERIES = {"SeriesInstanceUID": "1.2.3", "FrameOfReferenceUID": "1.2.4"}


def series_of(slices):
    return Series(tuple(Instance(None, header) for header in slices))


def screened(series):
    return screen(series, SeriesRules(), Modality.MR)


def read(series):
    return read_scan(build_stack(screened(series).frames))


def kind(values):
    return {"ImageType": values.split()}


def named(description):
    return {"SeriesDescription": description}


@pytest.mark.parametrize(
    "attributes",
    [
        kind("ORIGINAL PRIMARY M NORM DIS2D") | named("t1_vibe_fs_tra_p2_bh 3 min"),
        kind("DERIVED PRIMARY DIXON WATER") | named("WATER: Ph2/Ax LAVA-Flex"),
        kind("DERIVED PRIMARY W W DERIVED") | named("mDIXON W IP OP F") | {"EchoTime": 0},
        kind("DERIVED PRIMARY M DIXON") | named("t1_vibe_dixon_tra_W"),
        named("Fat sat T1 arterial phase"),
        named("Ax T1 fat suppressed post op"),
        {"ScanningSequence": "RM", "FlipAngle": None, "RepetitionTime": None},
    ],
)
def test_a_dynamic_series_is_accepted(attributes):
    assert len(screened(series_of(mr_slices(**attributes))).frames) == 7


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"ScanningSequence": "SE", "EchoTime": 90}, "T2-weighted"),
        ({"ScanningSequence": ["EP", "SE"], "EchoTime": 60}, "diffusion"),
        (kind("ORIGINAL PRIMARY DIFFUSION NONE"), "diffusion"),
        ({"ScanningSequence": "SE"}, "not a gradient-echo"),
        ({"MRAcquisitionType": "2D"}, "not a 3D"),
        ({"RepetitionTime": 150}, "repetition time"),
        ({"FlipAngle": 60}, "balanced"),
        (kind("ORIGINAL PRIMARY DIXON IN_PHASE"), "in-phase or opposed"),
        (kind("ORIGINAL PRIMARY M OUT_PHASE"), "in-phase or opposed"),
        (kind("DERIVED PRIMARY OP OP DERIVED"), "in-phase or opposed"),
        (named("t1_vibe_dixon_tra_opp"), "in-phase or opposed"),
        (named("InPhase: Ax LAVA-Flex"), "in-phase or opposed"),
        (kind("DERIVED PRIMARY DIXON FAT"), "fat image"),
        (named("t1_vibe_dixon_tra_F"), "fat image"),
        (named("FAT: Ax LAVA-Flex"), "fat image"),
        (kind("DERIVED PRIMARY DIXON WATER SUB"), "subtraction"),
        (kind("DERIVED PRIMARY DIXON WATER") | named("vibe_W_SUB"), "subtraction"),
        (kind("DERIVED SECONDARY MIP"), "projection"),
        (kind("ORIGINAL PRIMARY LOCALIZER"), "localizer"),
        (named("3-plane Localizer"), "localizer"),
        (kind("DERIVED PRIMARY DIFFUSION ADC"), "map"),
        (kind("DERIVED PRIMARY DIXON FAT_FRAC"), "map"),
        (named("T1Map_vibe"), "map"),
        (kind("ORIGINAL PRIMARY P ND"), "not a magnitude"),
        (kind("DERIVED SECONDARY PROCESSED"), "derived"),
        ({"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}, "not axial"),
        ({"LossyImageCompression": "01"}, "lossy"),
        ({"BodyPartExamined": "BRAIN"}, "not the abdomen"),
    ],
)
def test_any_other_series_is_declined_with_the_reason(attributes, reason):
    with pytest.raises(Declined, match=reason):
        screened(series_of(mr_slices(**attributes)))


def test_ct_and_a_pair_of_echoes_are_declined():
    with pytest.raises(Declined, match=r"not an MR image series .modality CT"):
        screened(series_of(slices_of(Volume.axial(np.zeros((7, 2, 2), np.int16), (5, 1, 1)))))
    with pytest.raises(Declined, match="several echoes"):
        screened(series_of(mr_slices(EchoTime=2.4) + mr_slices(EchoTime=4.8)))


def test_enhanced_images_are_judged_by_their_functional_groups():
    with pytest.raises(Declined, match="T2-weighted"):
        screened(series_of([as_enhanced_mr(mr_slices(), contrast="T2")]))
    converted = as_enhanced_mr(mr_slices())
    converted.SOPClassUID = LegacyConvertedEnhancedMRImageStorage
    del converted.EchoPulseSequence, converted.MRAcquisitionType
    (groups,) = converted.SharedFunctionalGroupsSequence
    groups.UnassignedSharedConvertedAttributesSequence = item(ScanningSequence="GR", MRAcquisitionType="3D")
    assert len(screened(series_of([converted])).frames) == 7


@pytest.mark.parametrize("enhanced", [False, True])
def test_each_temporal_position_of_a_dixon_set_gives_its_water_image(tmp_path, enhanced):
    slices = [
        one
        for position in (10, 2, 1)
        for letter, signal in (("F", 999), ("W", position))
        for one in mr_slices(
            signal=signal,
            TemporalPositionIdentifier=position,
            **kind(f"DERIVED PRIMARY {letter}"),
            **ONE_SERIES,
        )
    ]
    (series,) = find_series(saved([as_enhanced_mr(slices)] if enhanced else slices, tmp_path))
    volumes = [read(part).volume.array for part in split_acquisitions(series)]
    assert [(len(one), np.unique(one).tolist()) for one in volumes] == [(7, [1]), (7, [2]), (7, [10])]
    for part in split_acquisitions(series):
        assert len(main_frames(screened(part).series)) == 7


@pytest.mark.parametrize("keyword", ["AcquisitionNumber", "TriggerTime", "AcquisitionTime"])
def test_passes_are_told_apart_by_whatever_counts_them_and_slices_are_not(keyword):
    late, early = (mr_slices(**{keyword: value}) for value in ("100030", "100000"))
    parts = split_acquisitions(series_of(late + early))
    assert [[one.header for one in part.instances] for part in parts] == [early, late]
    for number, one in enumerate(early):
        setattr(one, keyword, str(100000 + number // 2))
    whole = series_of(early)
    assert split_acquisitions(whole) == [whole]


def test_a_series_that_cannot_be_placed_stays_whole():
    whole = series_of(mr_slices(ImageOrientationPatient=None))
    assert split_acquisitions(whole) == [whole]


def test_mr_images_count_for_whose_study_it_is():
    study = [series_of(mr_slices(PatientID=patient)) for patient in ("WRONG", "RIGHT")]
    assert [series.header.PatientID for series in one_patient(study, "RIGHT")] == ["RIGHT"]
    with pytest.raises(Declined, match="disagree on who"):
        one_patient(study, None)


def assert_as_simpleitk_reads(scan, folder):
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    theirs = Volume.from_sitk(sitk.DICOMOrient(image, "LPS"))
    assert scan.volume.array.dtype == np.float32
    np.testing.assert_array_equal(scan.volume.array, theirs.array)
    np.testing.assert_allclose(scan.volume.affine, theirs.affine, atol=1e-4)


def test_oblique_slices_are_read_without_resampling(tmp_path):
    image = Volume.axial(np.random.default_rng(0).integers(0, 900, (12, 9, 8)).astype(np.float32), (3, 2, 1))
    image.affine[:3] = Rotation.from_euler("xyz", (7, -4, 3), degrees=True).as_matrix() @ image.affine[:3]
    (series,) = find_series(saved(mr_slices(stored_otherwise(image, (0,))), tmp_path))
    scan = read(series)
    assert_as_simpleitk_reads(scan, tmp_path)
    np.testing.assert_array_equal(scan.volume.array, image.array)
    acquisition = describe_acquisition(scan.stack)
    assert (acquisition.age, acquisition.slice_mm, acquisition.kvp, acquisition.kernel) == (60, 3, None, None)


def test_sheared_slices_are_padded_with_no_signal(tmp_path):
    image = tilted(Volume.axial(np.full((7, 4, 4), 100, np.float32), (5, 1, 1)))
    (series,) = find_series(saved(mr_slices(image), tmp_path))
    assert np.unique(read(series).volume.array).tolist() == [0, 100]


def test_a_real_series():
    folder = shared("data/mr-liver/dicom")
    (series,) = split_acquisitions(*find_series(folder))
    scan = read(series)
    assert_as_simpleitk_reads(scan, folder)
    assert (describe_acquisition(scan.stack).age, screened(series).agent_in_header) == (54, True)
