import gzip

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from analysis.errors import Declined, SetupError
from analysis.findings import Origin
from analysis.images import read_image, read_labels, write_labels
from analysis.volume import Volume

LABELS = Volume.axial(np.random.default_rng(0).integers(0, 900, (20, 20, 20), np.uint16), (2, 1, 1))
ORIGIN = Origin(weights="a" * 16, test_only=True)


@pytest.mark.parametrize("name", ["masks.nii", "masks.nii.gz", "masks.nrrd", "masks.mha"])
def test_labels_keep_their_origin_and_a_file_that_is_cut_short_is_declined(tmp_path, name):
    write_labels(LABELS, ORIGIN, path := tmp_path / name)
    labels, origin = read_labels(path)
    assert (np.array_equal(labels.array, LABELS.array), origin) == (True, ORIGIN)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(Declined, match=r"cut short|damaged"):
        read_labels(path)


def test_half_a_file_does_not_pass_for_written(tmp_path, monkeypatch):
    write_labels(LABELS, ORIGIN, path := tmp_path / "masks.nii.gz")
    monkeypatch.setattr(sitk, "WriteImage", lambda *_, **__: path.write_bytes(path.read_bytes()[:5000]))
    with pytest.raises(SetupError, match="has room"):
        write_labels(LABELS, ORIGIN, path)


def test_a_scaled_nifti_with_an_extension_and_in_several_gzip_members_is_whole(tmp_path):
    image = nibabel.Nifti1Image(LABELS.array.T / 7, np.eye(4), dtype=np.int16)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"x" * 500))
    content, path = image.to_bytes(), tmp_path / "ct.nii.gz"
    path.write_bytes(gzip.compress(content[:5000]) + gzip.compress(content[5000:]))
    np.testing.assert_allclose(read_image(path).array, LABELS.array / 7, atol=0.01)
    path.write_bytes(gzip.compress(content[:-2]))
    with pytest.raises(Declined, match="cut short"):
        read_image(path)
