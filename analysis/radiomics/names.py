"""Feature names, which read IMAGE_FAMILY_FEATURE, in pyradiomics' column order."""

from collections.abc import Iterable
from functools import cache

from analysis.errors import SetupError

ORIGINAL = "original"
# A band's letters name the filter (low or high pass) along the last, middle and first array axis.
WAVELETS = tuple(f"wavelet-{band}" for band in ("LLH", "LHL", "LHH", "HLL", "HLH", "HHL", "HHH", "LLL"))
# The sigma of each Laplacian of Gaussian, in millimetres.
SIGMAS = {f"log-sigma-{sigma}-0-mm-3D": float(sigma) for sigma in range(1, 6)}
LOGS = tuple(SIGMAS)
POINTWISE = ("logarithm", "exponential", "square", "squareroot")
GRADIENT = "gradient"
IMAGES = (ORIGINAL, *WAVELETS, *LOGS, *POINTWISE, GRADIENT)

_FAMILIES = {
    "shape": """Elongation Flatness LeastAxisLength MajorAxisLength Maximum2DDiameterColumn
        Maximum2DDiameterRow Maximum2DDiameterSlice Maximum3DDiameter MeshVolume MinorAxisLength Sphericity
        SurfaceArea SurfaceVolumeRatio VoxelVolume""",
    "firstorder": """10Percentile 90Percentile Energy Entropy InterquartileRange Kurtosis Maximum
        MeanAbsoluteDeviation Mean Median Minimum Range RobustMeanAbsoluteDeviation RootMeanSquared Skewness
        TotalEnergy Uniformity Variance""",
    "glcm": """Autocorrelation ClusterProminence ClusterShade ClusterTendency Contrast Correlation
        DifferenceAverage DifferenceEntropy DifferenceVariance Id Idm Idmn Idn Imc1 Imc2 InverseVariance
        JointAverage JointEnergy JointEntropy MCC MaximumProbability SumAverage SumEntropy SumSquares""",
    "gldm": """DependenceEntropy DependenceNonUniformity DependenceNonUniformityNormalized DependenceVariance
        GrayLevelNonUniformity GrayLevelVariance HighGrayLevelEmphasis LargeDependenceEmphasis
        LargeDependenceHighGrayLevelEmphasis LargeDependenceLowGrayLevelEmphasis LowGrayLevelEmphasis
        SmallDependenceEmphasis SmallDependenceHighGrayLevelEmphasis SmallDependenceLowGrayLevelEmphasis""",
    "glrlm": """GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance
        HighGrayLevelRunEmphasis LongRunEmphasis LongRunHighGrayLevelEmphasis LongRunLowGrayLevelEmphasis
        LowGrayLevelRunEmphasis RunEntropy RunLengthNonUniformity RunLengthNonUniformityNormalized
        RunPercentage RunVariance ShortRunEmphasis ShortRunHighGrayLevelEmphasis
        ShortRunLowGrayLevelEmphasis""",
    "glszm": """GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance
        HighGrayLevelZoneEmphasis LargeAreaEmphasis LargeAreaHighGrayLevelEmphasis
        LargeAreaLowGrayLevelEmphasis LowGrayLevelZoneEmphasis SizeZoneNonUniformity
        SizeZoneNonUniformityNormalized SmallAreaEmphasis SmallAreaHighGrayLevelEmphasis
        SmallAreaLowGrayLevelEmphasis ZoneEntropy ZonePercentage ZoneVariance""",
    "ngtdm": "Busyness Coarseness Complexity Contrast Strength",
}

# The features asked of each family of each image: plan[image][family].
Plan = dict[str, dict[str, list[str]]]


@cache
def names_for(images: tuple[str, ...], shape: bool = True) -> tuple[str, ...]:
    """93 features for each image, after the 14 of shape, which only the original image has."""
    groups = [(ORIGINAL, "shape")] if shape and ORIGINAL in images else []
    groups += [(image, family) for image in images for family in _FAMILIES if family != "shape"]
    return tuple(
        f"{image}_{family}_{feature}" for image, family in groups for feature in _FAMILIES[family].split()
    )


def feature_names(wavelets: bool) -> tuple[str, ...]:
    """The 107 features of the original image, followed on request by 93 for each of 8 wavelet bands."""
    return names_for((ORIGINAL, *(WAVELETS if wavelets else ())))


@cache
def _parts() -> dict[str, list[str]]:
    return {name: name.split("_") for name in names_for(IMAGES)}


def plan_for(names: Iterable[str]) -> Plan:
    """Group names by the image and the family that they need."""
    known = _parts()
    plan: Plan = {}
    for name in names:
        if name not in known:
            raise SetupError(f"unknown radiomic feature {name!r}; names read like original_firstorder_Mean")
        image, family, feature = known[name]
        plan.setdefault(image, {}).setdefault(family, []).append(feature)
    return plan
