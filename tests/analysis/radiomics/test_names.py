import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import analysis
from analysis.errors import SetupError
from analysis.radiomics.names import GRADIENT, LOGS, ORIGINAL, feature_names, names_for, plan_for


def test_counts_by_family():
    families = Counter(name.split("_")[1] for name in feature_names(wavelets=False))
    assert families == {
        "shape": 14, "firstorder": 18, "glcm": 24, "gldm": 14, "glrlm": 16, "glszm": 16, "ngtdm": 5
    }  # fmt: skip
    assert len(set(feature_names(wavelets=True))) == 851


def test_shape_comes_first_and_images_keep_their_order():
    names = names_for((GRADIENT, ORIGINAL, LOGS[1]))
    assert names[:14] == feature_names(wavelets=False)[:14]
    assert [name.split("_")[0] for name in names[14::93]] == ["gradient", "original", "log-sigma-2-0-mm-3D"]
    assert names_for((GRADIENT, ORIGINAL, LOGS[1]), shape=False) == names[14:]
    assert names_for((GRADIENT,)) == names[14:107]


def test_plan_groups_by_image_and_family():
    plan = plan_for(["wavelet-HLL_glcm_Id", "original_shape_Flatness", "wavelet-HLL_glcm_MCC"])
    assert plan == {"wavelet-HLL": {"glcm": ["Id", "MCC"]}, "original": {"shape": ["Flatness"]}}


@pytest.mark.parametrize("name", ["Mean", "original_firstorder_mean", "wavelet-LLL_shape_Flatness"])
def test_unknown_name_is_refused(name):
    with pytest.raises(SetupError, match=name):
        plan_for([name])


def test_names_and_settings_import_nothing_heavy():
    code = (
        "import sys, analysis.radiomics.names, analysis.radiomics.settings;"
        "print(*{'numba', 'numpy', 'SimpleITK'} & set(sys.modules))"
    )
    root = Path(analysis.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == ""
