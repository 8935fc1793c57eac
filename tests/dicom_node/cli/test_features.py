import SimpleITK as sitk

from analysis.radiomics.names import LOGS, ORIGINAL, names_for
from tests.analysis.radiomics.cases import noise, scattered


def test_each_filter_adds_its_columns_once(cli, tmp_path):
    image = noise((9, 10, 11))
    files = tmp_path / "image.nii.gz", tmp_path / "mask.nii.gz"
    for volume, file in zip((image, scattered(image, 0.7)), files, strict=True):
        sitk.WriteImage(volume.to_sitk(), file)
    options = ("--filter", "square", "--filter", "log", "--filter", "square")
    assert cli("features", *files, "--out", tmp_path / "f.csv", *options)[0] == 0
    header, row = (line.split(",") for line in (tmp_path / "f.csv").read_text().splitlines())
    assert header == ["label", *names_for((ORIGINAL, "square", *LOGS))]
    assert all(row)


def test_an_unknown_filter_is_a_wrong_call(cli):
    status, printed = cli("features", "a", "b", "--out", "c", "--filter", "sobel")
    assert status == 2
    assert "'sobel'; choose from log, logarithm" in printed.splitlines()[-1]
