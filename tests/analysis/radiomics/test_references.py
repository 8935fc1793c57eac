"""Published values: pyradiomics' baselines and the IBSI digital phantom."""

import ast
import csv

import pytest
import SimpleITK as sitk

from analysis.volume import Volume
from tests.analysis.radiomics.cases import ORIGINAL, assert_same, measure, run_extractor
from tests.shared import shared

CASES = ["brain1", "brain2", "breast1"]
# The baselines add a constant to the pixels for these, which we do not offer.
SHIFTED = {f"original_firstorder_{name}" for name in ("Energy", "TotalEnergy", "RootMeanSquared")}
MESH = [
    f"original_shape_{name}" for name in ("MeshVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity")
]

# Each family's features, followed by the IBSI's tag.
IBSI = {
    ("shape", "morph_{}"): """MeshVolume volume VoxelVolume vol_approx SurfaceArea area_mesh
        SurfaceVolumeRatio av Sphericity sphericity Maximum3DDiameter diam MajorAxisLength pca_maj_axis
        MinorAxisLength pca_min_axis LeastAxisLength pca_least_axis Elongation pca_elongation
        Flatness pca_flatness""",
    ("firstorder", "stat_{}"): """Mean mean Variance var Skewness skew Kurtosis kurt Median median Minimum min
        10Percentile p10 90Percentile p90 Maximum max InterquartileRange iqr Range range
        MeanAbsoluteDeviation mad RobustMeanAbsoluteDeviation rmad Energy energy RootMeanSquared rms""",
    ("firstorder", "ih_{}"): "Entropy entropy Uniformity uniformity",
    ("glcm", "cm_{}_3D_avg"): """MaximumProbability joint_max JointAverage joint_avg SumSquares joint_var
        JointEntropy joint_entr DifferenceAverage diff_avg DifferenceVariance diff_var
        DifferenceEntropy diff_entr SumAverage sum_avg SumEntropy sum_entr JointEnergy energy
        Contrast contrast Id inv_diff Idn inv_diff_norm Idm inv_diff_mom Idmn inv_diff_mom_norm
        InverseVariance inv_var Correlation corr Autocorrelation auto_corr ClusterTendency clust_tend
        ClusterShade clust_shade ClusterProminence clust_prom Imc1 info_corr1 Imc2 info_corr2""",
    ("glrlm", "rlm_{}_3D_avg"): """ShortRunEmphasis sre LongRunEmphasis lre LowGrayLevelRunEmphasis lgre
        HighGrayLevelRunEmphasis hgre ShortRunLowGrayLevelEmphasis srlge ShortRunHighGrayLevelEmphasis srhge
        LongRunLowGrayLevelEmphasis lrlge LongRunHighGrayLevelEmphasis lrhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm RunLengthNonUniformity rlnu
        RunLengthNonUniformityNormalized rlnu_norm RunPercentage r_perc GrayLevelVariance gl_var
        RunVariance rl_var RunEntropy rl_entr""",
    ("glszm", "szm_{}_3D"): """SmallAreaEmphasis sze LargeAreaEmphasis lze LowGrayLevelZoneEmphasis lgze
        HighGrayLevelZoneEmphasis hgze SmallAreaLowGrayLevelEmphasis szlge
        SmallAreaHighGrayLevelEmphasis szhge LargeAreaLowGrayLevelEmphasis lzlge
        LargeAreaHighGrayLevelEmphasis lzhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm SizeZoneNonUniformity zsnu
        SizeZoneNonUniformityNormalized zsnu_norm ZonePercentage z_perc GrayLevelVariance gl_var
        ZoneVariance zs_var ZoneEntropy zs_entr""",
    ("ngtdm", "ngt_{}_3D"): """Coarseness coarseness Contrast contrast Busyness busyness
        Complexity complexity Strength strength""",
    ("gldm", "ngl_{}_3D"): """SmallDependenceEmphasis lde LargeDependenceEmphasis hde
        LowGrayLevelEmphasis lgce HighGrayLevelEmphasis hgce SmallDependenceLowGrayLevelEmphasis ldlge
        SmallDependenceHighGrayLevelEmphasis ldhge LargeDependenceLowGrayLevelEmphasis hdlge
        LargeDependenceHighGrayLevelEmphasis hdhge GrayLevelNonUniformity glnu DependenceNonUniformity dcnu
        DependenceNonUniformityNormalized dcnu_norm GrayLevelVariance gl_var DependenceVariance dc_var
        DependenceEntropy dc_entr""",
}


def read(relative):
    return Volume.from_sitk(sitk.ReadImage(shared(f"data/{relative}")))


def read_case(case):
    return [read(f"pyradiomics-baseline/{case}_{part}.nrrd") for part in ("image", "label")]


@pytest.mark.parametrize(("suffix", "spacing"), [("", None), ("_resampling", 2)])
@pytest.mark.parametrize("case", CASES)
def test_baseline_tables(case, suffix, spacing):
    expected = {}
    for family in {name.split("_")[1] for name in ORIGINAL}:
        with shared(f"data/pyradiomics-baseline/baseline/baseline_{family}.csv").open() as file:
            column = {row["featureName"]: row[case + suffix] for row in csv.DictReader(file)}
        shifted = ast.literal_eval(column["diagnostics_Configuration_Settings"]).get("voxelArrayShift")
        names = column.keys() & set(ORIGINAL) - (SHIFTED if shifted else set())
        expected |= {name: float(column[name]) for name in names}
    assert len(expected) >= 104
    found = measure(*read_case(case), list(expected), spacing=spacing)
    if (case, spacing) == ("brain1", None):
        # Here pyradiomics 3.0.1 misses its own table, and the next test holds us to the library.
        for name in MESH:
            assert found.pop(name) == pytest.approx(expected.pop(name), rel=1e-3)
    assert_same(found, expected)


@pytest.mark.parametrize("spacing", [None, 2])
@pytest.mark.parametrize("case", CASES)
def test_baseline_cases_against_the_library(case, spacing):
    image, mask = read_case(case)
    assert_same(measure(image, mask, spacing=spacing), run_extractor(image, mask, spacing=spacing))


def test_ibsi_digital_phantom():
    image, mask = (
        read(f"ibsi-digital-phantom/nifti/{name}.nii.gz") for name in ("image/phantom", "mask/mask")
    )
    with shared("data/ibsi-digital-phantom/ibsi_1_reference_values_digital_phantom.csv").open(
        encoding="utf-8"
    ) as file:
        reference = {row["tag"]: row["reference value"] for row in csv.DictReader(file)}
    expected = {
        f"original_{family}_{name}": float(reference[pattern.format(tag)])
        for (family, pattern), pairs in IBSI.items()
        for name, tag in zip(pairs.split()[::2], pairs.split()[1::2], strict=True)
    }
    found = measure(image, mask, ORIGINAL, bin_width=1)
    # The IBSI gives excess kurtosis, and axes from the sample covariance of the phantom's 74 voxels.
    found["original_firstorder_Kurtosis"] -= 3
    for axis in ("Major", "Minor", "Least"):
        found[f"original_shape_{axis}AxisLength"] *= (74 / 73) ** 0.5
    # The reference has three significant digits.
    assert {name: float(f"{found[name]:.3g}") for name in expected} == expected
