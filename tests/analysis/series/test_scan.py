"""However a series is stored, it reads as the same volume."""

import random
from copy import deepcopy

import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate, generate_frames

from analysis.errors import Declined
from analysis.phantom.dicom import save_series
from analysis.volume import Volume
from tests.support.outside import run
from tests.support.scans import as_enhanced, saved, scan_of, slices_of, stored_otherwise, tilted


@pytest.fixture
def image():
    pixels = np.random.default_rng(0).integers(-900, 900, (12, 48, 40)).astype(np.int16)
    volume = Volume.axial(pixels, (5.0, 2.0, 1.5))
    volume.affine[:3, 3] = -31.5, 12.25, -700
    return volume


def assert_reads_as(folder, image):
    volume = scan_of(folder).volume
    assert volume.array.dtype == np.int16
    np.testing.assert_array_equal(volume.array, image.array)
    np.testing.assert_allclose(volume.affine, image.affine, atol=1e-6)


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("flips", [(), (0,), (1,), (2,), (1, 2), (0, 1, 2)])
def test_orientation_and_file_order_do_not_matter(image, tmp_path, flips, swap):
    slices = slices_of(stored_otherwise(image, flips, swap), PatientPosition="FFP")
    random.Random(0).shuffle(slices)
    assert_reads_as(saved(slices, tmp_path), image)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless])
def test_lossless_compression(image, tmp_path, syntax):
    slices = slices_of(image)
    for one in slices:
        one.compress(syntax)
    assert_reads_as(saved(slices, tmp_path), image)


@pytest.mark.parametrize(
    "command", ["dcmcjpeg +e1", "dcmcjpeg +el", "dcmconv +tb", "dcmconv +ti", "dcmconv +td"]
)
def test_syntaxes_that_dcmtk_writes(image, tmp_path, command):
    for path in save_series(slices_of(image), tmp_path):
        run(*command.split(), path, path, check=True)
    assert_reads_as(tmp_path, image)


def test_each_slice_has_its_own_rescale(image, tmp_path):
    slices = slices_of(image)
    slices[3].set_pixel_data((image.array[3] - 7) * 2, "MONOCHROME2", 16)
    slices[3].RescaleSlope, slices[3].RescaleIntercept = 0.5, 7
    assert_reads_as(saved(slices, tmp_path), image)


@pytest.mark.parametrize(("stored", "tag"), [(-2000, 63536), (-2000, None), (0, 0), (30000, 30000)])
def test_padding_becomes_air_but_tissue_of_that_value_stays(image, tmp_path, stored, tag):
    image.array[:, 20, 20] = 0
    image.array[:, :5, :4] = image.array[:, :5, -4:] = -1024
    image.array[:, :, [0, 4, -5, -1]] |= 1 * (image.array[:, :, [0, 4, -5, -1]] == 0)
    slices = slices_of(image, RescaleIntercept=0)
    for one, plane in zip(slices, image.array, strict=True):
        one.set_pixel_data(np.where(plane == -1024, stored, plane).astype(np.int16), "MONOCHROME2", 16)
        if tag is not None:
            one.add_new("PixelPaddingValue", "US", tag)
    assert_reads_as(saved(slices, tmp_path), image)


def test_duplicates_localizers_and_other_files_are_left_out(image, tmp_path):
    slices = slices_of(image)
    again, localizer, reference, screen_save = (deepcopy(slices[4]) for _ in range(4))
    del screen_save.ImagePositionPatient
    for extra in (again, localizer, reference, screen_save):
        extra.SOPInstanceUID = uid.generate_uid()
    localizer.ImageType = ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    localizer.PixelData = slices[0].PixelData
    reference.ImageOrientationPatient = [1, 0, 0, 0, 0, -1]
    saved([screen_save, reference, localizer, *slices, again, slices[2]], tmp_path)
    (tmp_path / "README.TXT").write_text("burned by the CD robot")
    assert_reads_as(tmp_path, image)


@pytest.mark.parametrize("parts", [1, 2])
def test_enhanced_multi_frame(image, tmp_path, parts):
    slices = slices_of(image)[::-1]
    assert_reads_as(saved([as_enhanced(slices[start::parts]) for start in range(parts)], tmp_path), image)


@pytest.mark.parametrize("flips", [(), (0, 1)])
def test_a_tilted_gantry_leaves_things_where_they_are_in_the_patient(image, tmp_path, flips):
    image.array[:] = 0
    image.array[1:11, 25:30, 10:15] = 100
    stored = stored_otherwise(tilted(image), flips)
    scan = scan_of(saved(slices_of(stored), tmp_path))
    axes = scan.volume.affine[:3, :3]
    np.testing.assert_allclose(axes, image.affine[:3, :3], atol=1e-6)
    for level in (1, 10):
        plane = np.maximum(scan.volume.array[level], 0)
        row, column = (np.indices(plane.shape) * plane).sum(axis=(1, 2)) / plane.sum()
        np.testing.assert_allclose(
            scan.volume.affine @ [level, row, column, 1], image.affine @ [level, 27, 12, 1]
        )
    back = scan.to_source((scan.volume.array > 99).astype(np.uint8))
    source = np.stack([frame_pixels(frame) for frame in scan.stack.frames]) > 1024
    assert back.any()
    assert source[back > 0].all()


def frame_pixels(frame):
    return dcmread(frame.instance.path).pixel_array


def move(one, mm):
    one.ImagePositionPatient = [*one.ImagePositionPatient[:2], one.ImagePositionPatient[2] + mm]


def shorten(syntax):
    def spoil(slices):
        if syntax:
            slices[5].compress(syntax)
            (stream,) = generate_frames(slices[5].PixelData, number_of_frames=1)
            slices[5].PixelData = encapsulate([stream[: len(stream) // 4 * 2]])
        else:
            slices[5].PixelData = slices[5].PixelData[:-200]

    return spoil


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda s: s.pop(5), "a gap of 10.0 mm among steps of 5.0 mm"),
        (lambda s: s.pop(1), "slices are missing"),
        (lambda s: s.__delitem__(slice(1, None, 2)), "5 mm slices lie 10.0 mm apart"),
        (lambda s: move(s[5], 1.5), "unevenly placed"),
        (lambda s: move(s[5], 5), "different images share a position"),
        (lambda s: setattr(s[5], "PatientID", "OTHER"), "disagree on who the patient is"),
        (lambda s: setattr(s[5], "PixelSpacing", [1, 1]), "differ in size"),
        (lambda s: setattr(s[5], "FrameOfReferenceUID", "1.2"), "frames of reference"),
        (lambda s: delattr(s[5], "ImagePositionPatient"), "slices are missing"),
        (lambda s: [delattr(one, "PixelSpacing") for one in s], "missing or unreadable"),
        (lambda s: [setattr(one, "ImageOrientationPatient", [0] * 6) for one in s], "impossible"),
        (lambda s: delattr(s[5], "RescaleIntercept"), "Hounsfield"),
        (lambda s: delattr(s[5], "PixelData"), "truncated"),
        (lambda s: [one.update({"Rows": 60000, "Columns": 60000}) for one in s], "too large"),
        *(
            (shorten(s), "truncated")
            for s in (None, uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless)
        ),
    ],
)
def test_a_damaged_series_is_declined_with_its_cause(image, tmp_path, spoil, reason):
    slices = slices_of(image)
    spoil(slices)
    with pytest.raises(Declined, match=reason):
        scan_of(saved(slices, tmp_path))


def test_a_file_cut_short_is_declined(image, tmp_path):
    path = save_series(slices_of(image), tmp_path)[-1]
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(Declined, match="truncated"):
        scan_of(tmp_path)


def test_positions_rounded_to_a_tenth_of_a_millimetre_are_even_enough(image, tmp_path):
    slices = slices_of(Volume.axial(image.array, (0.625, 1, 1)))
    for one in slices:
        one.ImagePositionPatient = [round(float(value), 1) for value in one.ImagePositionPatient]
    assert scan_of(saved(slices, tmp_path)).volume.spacing[0] == pytest.approx(0.625, abs=0.01)
